#pragma once

#include <functional>

#include "cardis/net/asio.h"

namespace cardis::net {

/// Accepts connections for as long as it lives, also through a shortage of descriptors.
class Listener {
 public:
  Listener(Acceptor acceptor, std::function<void(Socket)> on_connection);
  Listener(const Listener&) = delete;

 private:
  void accept();

  Acceptor acceptor_;
  std::function<void(Socket)> on_connection_;
  Timer pause_;
  bool failing_ = false;
};

}  // namespace cardis::net
