// Preloaded into a server, to make its file system as plain as some network and FUSE ones are: it
// cannot sync a directory, reserve room or make a hard link.

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

namespace {

int fail_with(int error) {
  errno = error;
  return -1;
}

}  // namespace

extern "C" int fsync(int fd) {
  struct stat status{};
  return ::fstat(fd, &status) == 0 && S_ISDIR(status.st_mode) ? fail_with(EINVAL) : ::fdatasync(fd);
}

extern "C" int fallocate(int /*fd*/, int /*mode*/, off_t /*offset*/, off_t /*len*/) {
  return fail_with(ENOSYS);
}

extern "C" int linkat(int /*fromfd*/, const char* /*from*/, int /*tofd*/, const char* /*to*/,
                      int /*flags*/) noexcept {
  return fail_with(EPERM);
}
