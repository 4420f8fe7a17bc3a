cardis_module(journal PUBLIC cardis_base)
