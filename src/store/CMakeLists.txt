cardis_module(store PUBLIC cardis_base cardis_types)
