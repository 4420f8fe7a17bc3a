#include <cstdio>
#include <cstdlib>
#include <exception>
#include <filesystem>
#include <optional>

#include "cardis/base/log.h"
#include "cardis/commands/counter_defaults.h"
#include "cardis/commands/host.h"
#include "cardis/config/command_line.h"
#include "cardis/dashboard/dashboard.h"
#include "cardis/persistence/persistence.h"
#include "cardis/replication/node.h"
#include "cardis/server/process.h"
#include "cardis/server/server.h"
#include "cardis/types/hll/registers.h"

#ifdef CARDIS_MIMALLOC
#include <mimalloc.h>
#endif

namespace cardis {
namespace {

void trim_heap() {
#ifdef CARDIS_MIMALLOC
  mi_collect(true);
#endif
}

void serve(const config::Startup& startup) {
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

  if (settings->daemonize) server::daemonize();
  server::ignore_write_signals();

  commands::Host host(config, system_clock());
  const auto stop_if_safe = [&] {
    host.persistence->prepare_to_stop(persistence::Persistence::FinalSave::kIfConfigured, false,
                                      [&](bool may_stop) {
                                        if (may_stop) host.stop_serving();
                                      });
  };
  server::Server server(host, {.on_termination_signal = stop_if_safe, .trim_heap = trim_heap});
  std::optional<dashboard::Dashboard> dashboard;
  if (settings->http_port != 0) dashboard.emplace(host);
  persistence::Persistence persistence(host);
  std::optional<replication::Node> node(std::in_place, host, persistence);
  host.persistence = &persistence;
  host.replication = &*node;
  host.stop_serving = [&] {
    node->flush();
    server.stop();
  };
  const server::PidFile pid_file(settings->pidfile);
  if (dashboard) dashboard->start();
  server.run();
  dashboard.reset();
  node.reset();  // A primary's stream is the last source of writes.
  if (!persistence.close()) throw std::runtime_error("the last writes could not be saved");
}

}  // namespace
}  // namespace cardis

int main(int argc, char** argv) {
  bool has_logfile = false;
  try {
    const auto startup = cardis::config::read_command_line(argc, argv);
    has_logfile = !startup.settings.logfile.empty();
    if (startup.output.empty()) cardis::serve(startup);
    std::fputs(startup.output.c_str(), stdout);
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    // A daemon has no standard error, and must still say why it refused its data.
    if (has_logfile) cardis::log::write(cardis::log::Level::kWarning, error.what());
    std::fprintf(stderr, "cardis-server: %s\n", error.what());
    return EXIT_FAILURE;
  }
}
