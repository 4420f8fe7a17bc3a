#pragma once

#include <cstddef>
#include <functional>
#include <memory>

#include "cardis/engine/instance.h"

namespace cardis::server {

/// What the program around a server does for it. Each may be empty.
struct Hooks {
  /// Called on a loop's thread for SIGTERM and SIGINT. Without it, signals are left alone.
  std::function<void()> on_termination_signal;
  /// Gives the calling thread's free heap memory back to the system.
  std::function<void()> trim_heap;
  /// Has the calling thread's heap take note of what other threads have freed in it.
  std::function<void()> tend_heap;
};

/// Serves an instance over TCP and Unix sockets, on `io-threads` event loops.
class Server {
 public:
  /// Starts listening, and lowers `maxclients` if the limit on open files calls for it. Throws if
  /// an address cannot be had.
  explicit Server(engine::Instance& instance, Hooks hooks = {});
  ~Server();

  /// Serves until stop().
  void run();
  /// Closes all connections and makes run() return. Thread-safe.
  void stop();

  std::size_t loop_count() const;

 private:
  struct Parts;

  std::unique_ptr<Parts> parts_;
};

}  // namespace cardis::server
