// Preloaded into a server, to stand in for a disk that takes 400 ms to sync.

#include <sys/syscall.h>
#include <unistd.h>

namespace {

int slowly(long call, int descriptor) {
  ::usleep(400'000);
  return static_cast<int>(::syscall(call, descriptor));
}

}  // namespace

extern "C" int fsync(int fd) { return slowly(SYS_fsync, fd); }
extern "C" int fdatasync(int fildes) { return slowly(SYS_fdatasync, fildes); }
