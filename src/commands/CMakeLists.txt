cardis_module(commands PUBLIC cardis_engine PRIVATE cardis_rdb)
target_link_libraries(cardis_commands PRIVATE PkgConfig::murmurhash)
