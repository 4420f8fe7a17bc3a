cardis_module(journal PUBLIC cardis_base cardis_resp)
