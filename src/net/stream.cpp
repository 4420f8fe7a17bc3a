#include "cardis/net/stream.h"

#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>

namespace cardis::net {
namespace {

Transfer transfer_of(ssize_t result) {
  if (result >= 0) return {.size = static_cast<std::size_t>(result)};
  return {.error = errno == EAGAIN || errno == EINTR ? 0 : errno};
}

}  // namespace

Descriptor::~Descriptor() {
  if (number_ >= 0) ::close(number_);
}

Transfer Stream::read_some(std::span<char> room) {
  const ssize_t result = ::recv(descriptor(), room.data(), room.size(), MSG_DONTWAIT);
  return result == 0 ? Transfer{.ended = true} : transfer_of(result);
}

Transfer Stream::write_some(std::string_view bytes) {
  return transfer_of(::send(descriptor(), bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL));
}

}  // namespace cardis::net
