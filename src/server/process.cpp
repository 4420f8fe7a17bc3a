#include "cardis/server/process.h"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <fstream>
#include <system_error>
#include <utility>

#include "cardis/base/log.h"
#include "cardis/base/text.h"

namespace cardis::server {

std::size_t available_cores() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) != 0) return 1;
  return static_cast<std::size_t>(CPU_COUNT(&cores));
}

std::size_t raise_descriptor_limit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  const rlimit raised{limit.rlim_max, limit.rlim_max};
  return setrlimit(RLIMIT_NOFILE, &raised) == 0 ? raised.rlim_cur : limit.rlim_cur;
}

void ignore_write_signals() {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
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
  if (!(std::ofstream(path_) << getpid() << '\n' << std::flush)) {
    log::warning("Cannot write the pid file {}", quote(std::exchange(path_, "")));
  }
}

PidFile::~PidFile() {
  if (!path_.empty()) unlink(path_.c_str());
}

}  // namespace cardis::server
