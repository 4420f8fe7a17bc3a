cardis_module(commands PUBLIC cardis_engine)
