cardis_module(rdb PUBLIC cardis_base cardis_types PRIVATE PkgConfig::lzf)
