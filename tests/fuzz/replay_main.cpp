// Stands in for libFuzzer in builds without it: runs every file in the given folders once.

#include <filesystem>
#include <fstream>
#include <iostream>
#include <iterator>
#include <span>
#include <vector>

#include "fuzz.h"

int main(int argc, char** argv) {
  int replayed = 0;
  for (const std::string_view argument : std::span(argv + 1, argv + argc)) {
    if (argument.starts_with('-')) continue;  // an option meant for libFuzzer
    for (const auto& entry : std::filesystem::directory_iterator(argument)) {
      std::cerr << "Replaying " << entry.path() << '\n';
      std::ifstream file(entry.path(), std::ios::binary);
      const std::vector<std::uint8_t> input(std::istreambuf_iterator<char>(file), {});
      LLVMFuzzerTestOneInput(input.data(), input.size());
      ++replayed;
    }
  }
  cardis::fuzz::require(replayed > 0, "the corpus has at least one seed");
}
