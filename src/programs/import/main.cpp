#include <cstdio>
#include <exception>

#include "cardis/importer/import.h"
#include "cardis/importer/options.h"

int main(int argc, char** argv) {
  try {
    const auto options = cardis::importer::parse_options(argc, argv);
    return !options || cardis::importer::run_import(*options) ? 0 : 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "cardis-import: %s\n", error.what());
    return 2;
  }
}
