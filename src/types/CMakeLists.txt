cardis_module(types PUBLIC cardis_base PRIVATE PkgConfig::hwy)
