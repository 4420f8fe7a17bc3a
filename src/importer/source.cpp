#include "importer/source.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

#include "importer/interruption.h"

namespace cardis::importer {
namespace {

constexpr int kHeartbeatMillis = 100;

}  // namespace

// Without O_NONBLOCK, opening a named pipe would wait for its writer, deaf to signals.
Source::Source(const std::string& path, Heartbeat heartbeat)
    : heartbeat_(std::move(heartbeat)),
      descriptor_(path == "-" ? ::dup(STDIN_FILENO) : ::open(path.c_str(), O_RDONLY | O_NONBLOCK)) {
  if (descriptor_ < 0) throw std::system_error(errno, std::generic_category());
  struct stat status{};
  if (::fstat(descriptor_, &status) == 0 && S_ISREG(status.st_mode)) size_ = status.st_size;
}

Source::~Source() { ::close(descriptor_); }

std::size_t Source::read(std::span<char> destination) {
  while (!interrupted_) {
    heartbeat_();
    interrupted_ = interruption() != 0;
    pollfd readable{descriptor_, POLLIN};
    if (::poll(&readable, 1, interrupted_ ? 0 : kHeartbeatMillis) <= 0) continue;
    const ssize_t count = ::read(descriptor_, destination.data(), destination.size());
    if (count < 0) {
      if (errno == EAGAIN) continue;
      throw std::system_error(errno, std::generic_category());
    }
    // Ctrl-C ends the pipe's writer too, perhaps in the middle of a row: that is no proper end.
    if (count == 0 && interruption() != 0) break;
    bytes_read_ += static_cast<std::size_t>(count);
    return static_cast<std::size_t>(count);
  }
  throw Interrupted();
}

std::optional<double> Source::progress() const {
  if (size_ == 0) return std::nullopt;
  return std::min(1.0, static_cast<double>(bytes_read_) / static_cast<double>(size_));
}

}  // namespace cardis::importer
