cardis_module(housekeeping PUBLIC cardis_engine PRIVATE cardis_rdb)
