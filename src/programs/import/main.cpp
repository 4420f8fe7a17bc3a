#include <csignal>
#include <exception>
#include <iostream>

#include "cardis/importer/import.h"
#include "cardis/importer/options.h"

namespace {

/// Dying of the signal, rather than exiting, is what makes a shell leave the loop that ran us. The
/// first process of a container cannot, and exits with the status that a shell would report.
int end_by_signal(int signal) {
  std::signal(signal, SIG_DFL);
  std::raise(signal);
  return 128 + signal;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    const auto options = cardis::importer::parse_options(argc, argv);
    if (!options) return 0;
    const cardis::importer::Outcome outcome = cardis::importer::run_import(*options);
    if (outcome.signal != 0) return end_by_signal(outcome.signal);
    return outcome.had_bad_rows ? 1 : 0;
  } catch (const std::exception& error) {
    std::cerr << "cardis-import: " << error.what() << '\n';
    return 2;
  }
}
