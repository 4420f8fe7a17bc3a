find_library(CCTZ_LIBRARY cctz REQUIRED)
find_package(roaring REQUIRED)
cardis_module(types PUBLIC cardis_base PRIVATE PkgConfig::hwy ${CCTZ_LIBRARY} PkgConfig::murmurhash roaring::roaring)
