cardis_module(resp PUBLIC cardis_base)
