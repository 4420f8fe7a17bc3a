cardis_test(config cardis_config)
