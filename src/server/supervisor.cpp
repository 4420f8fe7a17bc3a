#include "cardis/server/supervisor.h"

#include <sys/socket.h>
#include <sys/un.h>

#include <cerrno>
#include <cstddef>
#include <cstdlib>
#include <system_error>

#include "cardis/base/log.h"
#include "cardis/net/stream.h"

namespace cardis::server {

Supervisor::Supervisor(config::Supervisor wanted) {
  using enum config::Supervisor;
  if (wanted == kUpstart) log::warning("'supervised upstart' has no effect");
  if (wanted != kSystemd && wanted != kAuto) return;
  if (const char* address = std::getenv("NOTIFY_SOCKET")) address_ = address;
  if (address_.starts_with('@')) address_.front() = '\0';  // Linux's abstract namespace
  if (wanted == kSystemd && !is_present()) {
    log::warning("'supervised systemd' has no effect, since NOTIFY_SOCKET is not set");
  }
}

void Supervisor::send(std::string_view state) const {
  if (!is_present()) return;
  sockaddr_un address{};
  address.sun_family = AF_UNIX;
  const auto size = static_cast<socklen_t>(
      offsetof(sockaddr_un, sun_path) + address_.copy(address.sun_path, sizeof address.sun_path));
  const net::Descriptor socket(::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  if (::sendto(socket.get(), state.data(), state.size(), MSG_NOSIGNAL,
               reinterpret_cast<const sockaddr*>(&address), size) < 0) {
    log::warning("Cannot report to systemd: {}", std::generic_category().message(errno));
  }
}

}  // namespace cardis::server
