cardis_module(commands PUBLIC cardis_engine cardis_persistence cardis_replication
                       PRIVATE PkgConfig::murmurhash)
