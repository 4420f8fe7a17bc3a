#include "cardis/server/server.h"

#include <unistd.h>

#include <algorithm>
#include <boost/asio/signal_set.hpp>
#include <list>
#include <optional>
#include <stdexcept>
#include <thread>
#include <utility>

#include "cardis/base/log.h"
#include "cardis/net/endpoints.h"
#include "cardis/net/listener.h"
#include "server/cores.h"
#include "server/descriptor_limit.h"
#include "server/loop.h"

namespace cardis::server {
namespace {

constexpr std::size_t kMostLoopsByDefault = 8;

std::size_t loops_wanted(const config::Settings& settings) {
  if (settings.io_threads > 0) return static_cast<std::size_t>(settings.io_threads);
  return std::min(available_cores(), kMostLoopsByDefault);
}

}  // namespace

struct Server::Parts {
  Hooks hooks;
  Reclaimer* reclaimer = nullptr;
  std::optional<engine::WorkerPool> workers;
  std::list<Loop> loops;
  // These live on the first loop.
  std::list<net::Listener> listeners;
  std::optional<asio::signal_set> signals;
  std::string unix_socket;
  config::Config::Subscription client_limit;

  ~Parts() { remove_unix_socket(); }

  void remove_unix_socket() {
    if (!unix_socket.empty()) unlink(std::exchange(unix_socket, "").c_str());
  }

  void listen(net::Acceptor acceptor) {
    log::notice("Listening on {}", net::describe(acceptor.local_endpoint()));
    listeners.emplace_back(std::move(acceptor), [this](net::Socket socket) {
      Loop& least_busy = *std::ranges::min_element(loops, {}, &Loop::connection_count);
      least_busy.adopt(net::Stream(net::Descriptor(socket.release())));
    });
  }

  void await_signal() {
    signals->async_wait([this](net::ErrorCode error, int) {
      if (error) return;
      hooks.on_termination_signal();
      await_signal();
    });
  }
};

Server::Server(engine::Instance& instance, Hooks hooks) : parts_(std::make_unique<Parts>()) {
  const auto settings = instance.config.current();
  parts_->hooks = std::move(hooks);
  parts_->reclaimer = &instance.keyspace.reclaimer();
  parts_->workers.emplace(instance, parts_->hooks.trim_heap);
  const std::size_t loops = loops_wanted(*settings);
  parts_->client_limit = fit_clients_to_descriptors(instance.config, loops);
  for (std::size_t i = 0; i < loops; ++i) {
    parts_->loops.emplace_back(instance, parts_->hooks, *parts_->workers, i == 0);
  }

  asio::io_context& context = parts_->loops.front().context();
  if (const auto port = static_cast<std::uint16_t>(settings->port); port != 0) {
    for (net::Acceptor& acceptor : net::listen_on_tcp(context, *settings, port)) {
      parts_->listen(std::move(acceptor));
    }
  }
  if (!settings->unixsocket.empty()) {
    parts_->listen(net::listen_on_unix_socket(context, *settings));
    parts_->unix_socket = settings->unixsocket;
  }
  if (parts_->listeners.empty()) {
    throw std::runtime_error("Nowhere to listen: set 'port' and 'bind', or 'unixsocket'");
  }

  if (parts_->hooks.on_termination_signal) {
    parts_->signals.emplace(context, SIGTERM, SIGINT);
    parts_->await_signal();
  }
}

Server::~Server() = default;

void Server::run() {
  if (parts_->hooks.tend_heap) {
    const auto alert_loops = [this] {
      std::ranges::for_each(parts_->loops, &Loop::follow_reclaimer);
    };
    parts_->reclaimer->observe({alert_loops, parts_->hooks.trim_heap});
  }
  std::vector<std::jthread> threads;
  for (Loop& loop : parts_->loops) {
    if (&loop != &parts_->loops.front()) threads.emplace_back([&loop] { loop.run(); });
  }
  parts_->loops.front().run();
  threads.clear();
  parts_->workers->stop();
  parts_->reclaimer->observe({});
  parts_->remove_unix_socket();
}

std::size_t Server::loop_count() const { return parts_->loops.size(); }

void Server::stop() {
  for (Loop& loop : parts_->loops) loop.stop();
}

}  // namespace cardis::server
