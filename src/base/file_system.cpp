#include "cardis/base/file_system.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <system_error>

#include "cardis/base/crc64.h"

namespace cardis {
namespace {

[[noreturn]] void fail_on(std::string_view action, const std::string& path, int error = errno) {
  throw std::system_error(error, std::generic_category(),
                          "cannot " + std::string(action) + " " + path);
}

/// Whether an error means that this file system, or a sandbox, lacks the operation altogether.
bool is_unsupported(int error) {
  return error == EOPNOTSUPP || error == ENOSYS || error == EINVAL || error == EPERM;
}

class Descriptor {
 public:
  Descriptor(const std::string& path, int flags)
      : fd_(::open(path.c_str(), flags | O_CLOEXEC, 0644)) {
    if (fd_ < 0) fail_on((flags & O_CREAT) != 0 ? "create" : "open", path);
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { ::close(fd_); }

  int get() const { return fd_; }

 private:
  int fd_;
};

class LocalFile final : public File {
 public:
  LocalFile(const std::string& path, int flags) : path_(path), fd_(path, O_WRONLY | flags) {}

  void write(std::uint64_t offset, std::string_view bytes) override {
    while (!bytes.empty()) {
      const ssize_t count = ::pwrite(fd_.get(), bytes.data(), bytes.size(), off(offset));
      if (count < 0 && errno == EINTR) continue;
      if (count < 0) fail_on("write", path_);
      bytes.remove_prefix(static_cast<std::size_t>(count));
      offset += static_cast<std::uint64_t>(count);
    }
  }

  void sync() override {
    if (::fdatasync(fd_.get()) != 0) fail_on("sync", path_);
  }

  void start_sync(std::uint64_t offset, std::uint64_t length) override {
    // Any error is reported by the sync() that follows.
    ::sync_file_range(fd_.get(), off(offset), off(length), SYNC_FILE_RANGE_WRITE);
  }

  void reserve(std::uint64_t offset, std::uint64_t length) override {
    // The kernel checks this limit only when the size changes, which is too late.
    rlimit limit{};
    if (::getrlimit(RLIMIT_FSIZE, &limit) == 0 && offset + length > limit.rlim_cur) {
      fail_on("extend", path_, EFBIG);
    }
    while (::fallocate(fd_.get(), FALLOC_FL_KEEP_SIZE, off(offset), off(length)) != 0) {
      if (is_unsupported(errno)) return;  // Here a full disk shows only when the write fails.
      if (errno != EINTR) fail_on("extend", path_);
    }
  }

  void truncate(std::uint64_t size) override {
    if (::ftruncate(fd_.get(), off(size)) != 0) fail_on("truncate", path_);
  }

 private:
  static off_t off(std::uint64_t value) { return static_cast<off_t>(value); }

  std::string path_;
  Descriptor fd_;
};

class LocalMapping final : public MappedFile {
 public:
  explicit LocalMapping(const std::string& path) {
    const Descriptor fd(path, O_RDONLY);
    struct stat status{};
    if (::fstat(fd.get(), &status) != 0) fail_on("read", path);
    if (S_ISDIR(status.st_mode)) fail_on("read", path, EISDIR);
    size_ = static_cast<std::size_t>(status.st_size);
    if (size_ == 0) return;
    start_ = ::mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, fd.get(), 0);
    if (start_ == MAP_FAILED) fail_on("read", path);
    ::madvise(start_, size_, MADV_SEQUENTIAL);
  }
  LocalMapping(const LocalMapping&) = delete;
  LocalMapping& operator=(const LocalMapping&) = delete;
  ~LocalMapping() override {
    if (size_ != 0) ::munmap(start_, size_);
  }

  std::string_view bytes() const override { return {static_cast<const char*>(start_), size_}; }

  void done_before(std::size_t offset) override {
    constexpr std::size_t kStep = 8 << 20;
    const std::size_t end = std::min(offset, size_) / kStep * kStep;
    if (end <= released_) return;
    ::madvise(static_cast<char*>(start_) + released_, end - released_, MADV_DONTNEED);
    released_ = end;
  }

 private:
  void* start_ = nullptr;
  std::size_t size_ = 0;
  std::size_t released_ = 0;
};

/// A lock on one byte of the directory itself, chosen by the name, so that servers with different
/// file names can share a directory and no lock file is left in it. A directory takes only shared
/// locks, so the claim is to take one and then find that nobody else has.
class LocalLock final : public FileLock {
 public:
  explicit LocalLock(const std::string& directory)
      : directory_(directory), fd_(directory, O_RDONLY | O_DIRECTORY) {}

  bool claim(std::string_view name) {
    struct flock range{};
    range.l_start = static_cast<off_t>(crc64(name) >> 2);
    range.l_len = 1;
    range.l_type = F_RDLCK;
    if (::fcntl(fd_.get(), F_OFD_SETLK, &range) != 0) {
      if (is_unsupported(errno) || errno == ENOLCK) return true;
      fail_on("lock", directory_);
    }
    range.l_type = F_WRLCK;
    if (::fcntl(fd_.get(), F_OFD_GETLK, &range) != 0) fail_on("lock", directory_);
    return range.l_type == F_UNLCK;
  }

 private:
  std::string directory_;
  Descriptor fd_;
};

class LocalFileSystem final : public FileSystem {
 public:
  std::unique_ptr<File> create(const std::string& path) override {
    return std::make_unique<LocalFile>(path, O_CREAT | O_TRUNC);
  }

  std::unique_ptr<File> open(const std::string& path) override {
    return std::make_unique<LocalFile>(path, 0);
  }

  std::unique_ptr<MappedFile> map(const std::string& path) override {
    return std::make_unique<LocalMapping>(path);
  }

  std::optional<std::uint64_t> size(const std::string& path) override {
    struct stat status{};
    if (::stat(path.c_str(), &status) == 0) return status.st_size;
    if (errno != ENOENT) fail_on("read", path);
    return std::nullopt;
  }

  Millis modified(const std::string& path) override {
    struct stat status{};
    if (::stat(path.c_str(), &status) != 0) fail_on("read", path);
    return Millis{status.st_mtim.tv_sec} * 1000 + status.st_mtim.tv_nsec / 1'000'000;
  }

  std::vector<std::string> list(const std::string& directory) override {
    std::error_code error;
    std::vector<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator(directory, error)) {
      names.push_back(entry.path().filename());
    }
    if (error && error.value() != ENOENT) fail_on("list", directory, error.value());
    std::ranges::sort(names);
    return names;
  }

  void rename(const std::string& from, const std::string& to) override {
    if (::rename(from.c_str(), to.c_str()) != 0) fail_on("replace", to);
  }

  bool link(const std::string& from, const std::string& to) override {
    if (::linkat(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), AT_SYMLINK_FOLLOW) == 0) return true;
    if (!is_unsupported(errno) && errno != EXDEV) fail_on("create", to);
    return false;
  }

  void remove(const std::string& path) override {
    if (::unlink(path.c_str()) != 0 && errno != ENOENT) fail_on("remove", path);
  }

  void make_directory(const std::string& path) override {
    if (::mkdir(path.c_str(), 0755) != 0 && errno != EEXIST) fail_on("create", path);
  }

  void remove_directory(const std::string& path) override {
    if (::rmdir(path.c_str()) != 0 && errno != ENOENT && errno != ENOTEMPTY)
      fail_on("remove", path);
  }

  void sync_directory(const std::string& path) override {
    const Descriptor directory(path, O_RDONLY | O_DIRECTORY);
    // Some file systems sync only what is open for writing, which a directory cannot be.
    if (::fsync(directory.get()) != 0 && !is_unsupported(errno) && errno != EBADF)
      fail_on("sync", path);
  }

  std::unique_ptr<FileLock> lock(const std::string& directory, std::string_view name) override {
    auto lock = std::make_unique<LocalLock>(directory);
    return lock->claim(name) ? std::move(lock) : nullptr;
  }
};

}  // namespace

FileSystem& local_file_system() {
  static LocalFileSystem instance;
  return instance;
}

}  // namespace cardis
