#include "cardis/net/listener.h"

#include <utility>

#include "cardis/base/log.h"

namespace cardis::net {

Listener::Listener(Acceptor acceptor, std::function<void(Socket)> on_connection)
    : acceptor_(std::move(acceptor)),
      on_connection_(std::move(on_connection)),
      pause_(acceptor_.get_executor()) {
  accept();
}

void Listener::accept() {
  acceptor_.async_accept([this](ErrorCode error, Socket socket) {
    if (error == asio::error::operation_aborted) return;
    if (!error) {
      failing_ = false;
      on_connection_(std::move(socket));
      return accept();
    }
    // The connection stays queued, so trying again at once would spin.
    if (!std::exchange(failing_, true)) log::warning("Cannot accept clients: {}", error.message());
    pause_.expires_after(std::chrono::milliseconds(20));
    pause_.async_wait([this](ErrorCode cancelled) {
      if (!cancelled) accept();
    });
  });
}

}  // namespace cardis::net
