#include "service.h"

#include <cstdlib>
#include <future>
#include <stdexcept>

#include "cardis/base/log.h"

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

void tend_heap() {
#ifdef CARDIS_MIMALLOC
  // mimalloc does it whenever it is asked for a block that is not small.
  mi_free(mi_malloc(2 * MI_SMALL_SIZE_MAX));
#endif
}

}  // namespace

Service::Service(config::Config& config, const server::Supervisor& supervisor)
    : supervisor_(supervisor),
      host_(config, system_clock()),
      server_(host_, {.on_termination_signal = [this] { on_termination_signal(); },
                      .trim_heap = trim_heap,
                      .tend_heap = tend_heap}) {
  host_.loading = true;
  host_.stop_serving = [this] { stop_serving(); };
  const auto settings = config.current();
  if (settings->http_port != 0) dashboard_.emplace(host_);
  pid_file_.emplace(settings->pidfile);
}

void Service::run() {
  supervisor_.report_loading();
  if (dashboard_) dashboard_->start();
  std::future<void> loaded = std::async(std::launch::async, [this] { load(); });
  server_.run();
  dashboard_.reset();
  if (host_.loading && !load_failed_) abandon_loading();
  loaded.get();
  node_.reset();  // A primary's stream is the last source of writes.
  if (!persistence_->close()) throw std::runtime_error("the last writes could not be saved");
}

void Service::load() {
  try {
    host_.persistence = &persistence_.emplace(host_);
    host_.replication = &node_.emplace(host_, *persistence_);
  } catch (...) {
    load_failed_ = true;
    server_.stop();
    throw;
  }
  host_.loading = false;
  log::notice("Ready to accept connections, on {} event loops", server_.loop_count());
  supervisor_.report_ready();
}

void Service::on_termination_signal() {
  if (host_.loading) return stop_serving();
  persistence_->prepare_to_stop(persistence::Persistence::FinalSave::kIfConfigured, false,
                                [this](bool may_stop) {
                                  if (may_stop) stop_serving();
                                });
}

void Service::stop_serving() {
  supervisor_.report_stopping();
  if (!host_.loading) node_->flush();
  server_.stop();
}

/// No client has written anything, and start-up is built to survive a crash at any point. So the
/// loader is neither waited for nor unwound, which for large data would take as long as loading.
void Service::abandon_loading() {
  log::notice("Stopped before the data was loaded, and saved nothing");
  pid_file_.reset();
  std::_Exit(EXIT_SUCCESS);
}

}  // namespace cardis
