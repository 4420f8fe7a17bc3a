cardis_test(persistence test_support)
