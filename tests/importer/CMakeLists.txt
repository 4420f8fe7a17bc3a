cardis_test(importer cardis_importer)
