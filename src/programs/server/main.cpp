#include <cstdlib>
#include <exception>
#include <filesystem>
#include <iostream>
#include <print>

#include "cardis/base/log.h"
#include "cardis/commands/counter_defaults.h"
#include "cardis/config/command_line.h"
#include "cardis/server/process.h"
#include "cardis/server/supervisor.h"
#include "cardis/types/hll/registers.h"
#include "service.h"

namespace cardis {
namespace {

void serve(const config::Startup& startup) {
  server::hide_from_process_list(startup.passwords);
  server::ignore_harmless_signals();
  config::Config config(startup.settings, startup.file);
  const auto settings = config.current();
  commands::default_counter_options(*settings);  // throws if they are not valid
  const auto check_counter_defaults = config.add_validator(
      [](const auto&, const auto& after) { commands::default_counter_options(after); });
  std::filesystem::current_path(settings->dir);
  log::open(settings->logfile);
  log::set_level(settings->loglevel);
  const auto follow_log_level =
      config.add_listener([](const auto&, const auto& after) { log::set_level(after.loglevel); });
  for (const std::string& notice : startup.notices) log::notice("{}", notice);

  if (const char* target = std::getenv("CARDIS_SIMD_TARGET")) types::hll::use_simd_target(target);
  log::verbose("Sketches use the {} instruction set", types::hll::simd_target());

  const server::Supervisor supervisor(settings->supervised);
  // systemd listens only to the process that it started.
  if (settings->daemonize && !supervisor.is_present()) server::daemonize();
  Service(config, supervisor).run();
}

}  // namespace
}  // namespace cardis

int main(int argc, char** argv) {
  bool has_logfile = false;
  try {
    const auto startup = cardis::config::read_command_line(argc, argv);
    has_logfile = !startup.settings.logfile.empty();
    if (startup.output.empty()) cardis::serve(startup);
    std::print("{}", startup.output);
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    // A daemon has no standard error, and must still say why it refused its data.
    if (has_logfile) cardis::log::write(cardis::log::Level::kWarning, error.what());
    std::cerr << "cardis-server: " << error.what() << '\n';
    return EXIT_FAILURE;
  }
}
