#include "importer/input.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <cerrno>
#include <system_error>

#include "cardis/base/error.h"

namespace cardis::importer {

Input::Input(const std::string& path) : file_(nullptr, ::gzclose) {
  const int descriptor = path == "-" ? ::dup(STDIN_FILENO) : ::open(path.c_str(), O_RDONLY);
  if (descriptor < 0) throw std::system_error(errno, std::generic_category());
  file_.reset(::gzdopen(descriptor, "rb"));
  if (!file_) throw std::bad_alloc();
  ::gzbuffer(file_.get(), 64 * 1024);
  struct stat status{};
  if (::fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode)) size_ = status.st_size;
}

std::size_t Input::read(char* destination, std::size_t size) {
  const int count = ::gzread(file_.get(), destination, static_cast<unsigned>(size));
  if (count > 0) return static_cast<std::size_t>(count);
  int code = Z_OK;
  ::gzerror(file_.get(), &code);
  if (code == Z_OK) return 0;
  if (code == Z_ERRNO) throw std::system_error(errno, std::generic_category());
  throw InvalidInput(code == Z_BUF_ERROR ? "the gzip data is cut short"
                                         : "the gzip data is damaged");
}

std::optional<double> Input::progress() const {
  if (size_ == 0) return std::nullopt;
  return static_cast<double>(::gzoffset(file_.get())) / static_cast<double>(size_);
}

}  // namespace cardis::importer
