find_package(CLI11 REQUIRED)
find_package(simdjson REQUIRED)
find_package(ZLIB REQUIRED)
find_library(LIBCSV csv REQUIRED)

cardis_module(importer PUBLIC cardis_base cardis_net cardis_resp cardis_types Boost::headers
                       PRIVATE CLI11::CLI11 simdjson::simdjson ZLIB::ZLIB ${LIBCSV})
set_source_files_properties(options.cpp PROPERTIES
  COMPILE_DEFINITIONS CARDIS_VERSION="${PROJECT_VERSION}"
  COMPILE_OPTIONS -O0 # CLI11 runs once and takes long to optimise
  SKIP_UNITY_BUILD_INCLUSION ON)
