cardis_module(commands PUBLIC cardis_engine PRIVATE cardis_rdb)
