#include <iostream>
#include <optional>
#include <print>
#include <string>
#include <vector>

#include "cardis/commands/host.h"
#include "cardis/config/command_line.h"
#include "cardis/journal/fragment.h"
#include "cardis/persistence/inspection.h"

namespace {

using namespace cardis;

constexpr std::string_view kUsage =
    R"(Usage: cardis-check [file.conf] [--name value ...] [--salvage-to NEW_DIR]
       cardis-check --print-commands FILE

Checks the snapshot and the log of a stopped server, and changes nothing. Give it that server's
configuration file and options, or just --dir. It exits with 0 if all is well, and 1 if not.

  --salvage-to NEW_DIR   Load all that can be read, passing over damage, and write it as a
                         snapshot into NEW_DIR, which must be empty or missing.
  --print-commands FILE  Print the whole commands in a discarded end of a log, for
                         `redis-cli --pipe`.)";

void print_line(std::string_view line) { std::println("{}", line); }

void print_commands(const std::string& path) {
  journal::extract_commands(local_file_system().map(path)->bytes(),
                            [](std::string_view commands) { std::print("{}", commands); });
}

bool run(std::vector<const char*> words) {
  if (words.size() > 1 && std::string_view(words[1]) == "--print-commands") {
    if (words.size() != 3) throw std::runtime_error("--print-commands needs one file");
    return print_commands(words[2]), true;
  }
  std::optional<std::string> destination;
  for (auto word = words.begin(); word != words.end(); ++word) {
    const std::string_view name = *word;
    if (name == "--help" || name == "-h") return print_line(kUsage), true;
    if (name != "--salvage-to") continue;
    if (word + 1 == words.end()) throw std::runtime_error("--salvage-to needs a directory");
    destination = word[1];
    word = words.erase(word, word + 2) - 1;
  }
  const config::Startup startup =
      config::read_command_line(static_cast<int>(words.size()), words.data());
  if (!startup.output.empty()) return print_line(startup.output), true;

  config::Config config(startup.settings);
  commands::Host instance(config, system_clock());
  const auto print = [](std::string_view line) { print_line(line); };
  if (destination) {
    persistence::salvage_directory(instance, local_file_system(), *destination, print);
    return true;
  }
  const bool intact = persistence::check_directory(instance, local_file_system(), print);
  if (intact) print_line("No damage found");
  return intact;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return run({argv, argv + argc}) ? 0 : 1;
  } catch (const std::exception& error) {
    std::cerr << "cardis-check: " << error.what() << '\n';
    return 1;
  }
}
