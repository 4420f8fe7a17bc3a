cardis_test(commands test_support)
