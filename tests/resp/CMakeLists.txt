cardis_test(resp cardis_resp)
