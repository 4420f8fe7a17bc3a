cardis_module(statistics PUBLIC cardis_base)
