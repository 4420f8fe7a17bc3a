cardis_test(engine test_support)
