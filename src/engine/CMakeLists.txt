cardis_module(engine PUBLIC cardis_config cardis_journal cardis_net cardis_resp cardis_statistics
                            cardis_store
                     PRIVATE cardis_rdb)
