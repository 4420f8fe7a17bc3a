cardis_test(replication test_support)
