cardis_test(journal cardis_journal)
