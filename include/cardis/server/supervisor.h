#pragma once

#include <string>
#include <string_view>

#include "cardis/config/settings.h"

namespace cardis::server {

/// Reports to systemd, through the socket that $NOTIFY_SOCKET names. It does nothing if there is no
/// such variable, or the `supervised` option does not ask for it. Thread-safe.
class Supervisor {
 public:
  explicit Supervisor(config::Supervisor wanted);

  bool is_present() const { return !address_.empty(); }

  void report_loading() const { send("STATUS=Loading the data"); }
  void report_ready() const { send("READY=1\nSTATUS=Ready to accept connections"); }
  /// There is no way back: systemd kills a service that lingers after this.
  void report_stopping() const { send("STOPPING=1\nSTATUS=Stopping"); }

 private:
  void send(std::string_view state) const;

  std::string address_;
};

}  // namespace cardis::server
