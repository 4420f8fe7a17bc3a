#include "cardis/server/process.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <fstream>
#include <system_error>
#include <utility>

#include "cardis/base/log.h"
#include "cardis/base/text.h"

namespace cardis::server {

void ignore_harmless_signals() {
  for (const int signal : {SIGHUP, SIGPIPE, SIGXFSZ}) std::signal(signal, SIG_IGN);
}

void hide_from_process_list(std::span<const std::string_view> parts) {
  for (const std::string_view part : parts) {
    std::fill_n(const_cast<char*>(part.data()), part.size(), '*');  // argv is writable
  }
}

void daemonize() {
  constexpr int kKeepDirectory = 1;
  constexpr int kCloseStreams = 0;
  if (daemon(kKeepDirectory, kCloseStreams) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot daemonize");
  }
}

PidFile::PidFile(std::string path) : path_(std::move(path)) {
  if (path_.empty()) return;
  locked_ = net::Descriptor(::open(path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0644));
  if (::flock(locked_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    log::warning("The pid file {} belongs to another server", quote(std::exchange(path_, "")));
  } else if (!(std::ofstream(path_) << getpid() << '\n' << std::flush)) {
    log::warning("Cannot write the pid file {}", quote(std::exchange(path_, "")));
  }
}

PidFile::~PidFile() {
  if (!path_.empty()) unlink(path_.c_str());
}

}  // namespace cardis::server
