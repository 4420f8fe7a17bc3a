cardis_module(config PUBLIC cardis_base)
