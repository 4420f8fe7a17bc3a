// Preloaded into a sanitized server that is made to run out of file descriptors. UBSan learns
// whether memory is readable by writing it to a new pipe, and when it cannot open one it reports
// sound objects as having an invalid vptr. So pipes, and nothing else, may exceed the soft limit.

#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>
#include <mutex>

extern "C" int pipe(int pipedes[2]) noexcept {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  if (::pipe2(pipedes, 0) == 0) return 0;

  rlimit usual{};
  if (errno != EMFILE || ::getrlimit(RLIMIT_NOFILE, &usual) != 0) return -1;
  const rlimit raised{usual.rlim_max, usual.rlim_max};
  ::setrlimit(RLIMIT_NOFILE, &raised);
  const int result = ::pipe2(pipedes, 0);
  ::setrlimit(RLIMIT_NOFILE, &usual);
  return result;
}
