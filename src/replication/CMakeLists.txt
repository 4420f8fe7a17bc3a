cardis_module(replication PUBLIC cardis_engine)
