cardis_test(rdb cardis_rdb)
