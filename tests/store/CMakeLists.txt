cardis_test(store cardis_store)
