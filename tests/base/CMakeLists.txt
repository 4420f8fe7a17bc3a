cardis_test(base cardis_base)
