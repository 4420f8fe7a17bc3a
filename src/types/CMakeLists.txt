find_package(roaring REQUIRED)
cardis_module(types PUBLIC cardis_base PRIVATE PkgConfig::hwy PkgConfig::murmurhash roaring::roaring)
