#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

struct gzFile_s;

namespace cardis::importer {

/// The bytes of a file or of standard input, unpacked if they are gzip.
class Input {
 public:
  /// "-" is standard input. Throws std::system_error.
  explicit Input(const std::string& path);

  /// Fills `destination` unless the input ends first. Throws if it is damaged or cut short.
  std::size_t read(char* destination, std::size_t size);
  /// The share read so far, from 0 to 1. A pipe has none.
  std::optional<double> progress() const;

 private:
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  std::int64_t size_ = 0;
};

}  // namespace cardis::importer
