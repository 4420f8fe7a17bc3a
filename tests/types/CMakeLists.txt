cardis_test(types cardis_types)
