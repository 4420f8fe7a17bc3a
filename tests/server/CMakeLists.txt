cardis_test(server test_support cardis_server PkgConfig::hiredis)
