#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "cardis/base/buffer.h"
#include "cardis/base/function_ref.h"

// Roaring's portable format for 32-bit ids. All numbers are little-endian.
//
// Ids are grouped by their high 16 bits (the key) into containers, each of which is one of:
//   array   the low 16 bits of up to 4,096 ids, ascending
//   bitset  65,536 bits, of which more than 4,096 are set
//   runs    a 16-bit count, then each run's 16-bit start and length - 1
//
// Without run containers the header is the 32-bit cookie 12346 and a 32-bit container count. With
// them it is the 16-bit cookie 12347, the count - 1 in 16 bits, and a bit per container that marks
// runs. Each container's key and size - 1 follow; then their 32-bit offsets, unless there are run
// containers and fewer than four containers in all; then the containers.
//
// CRoaring checks only that a bitmap lies within its input, and which kind of container it writes
// depends on a bitmap's history. Both gaps are closed here.
namespace cardis::types::portable {

enum class Form { kArray, kBitset, kRuns };

struct Container {
  std::uint16_t key;
  std::uint32_t size;
  Form form;
  std::string_view body;  // without the count, for runs
};

/// Checks every rule above for the bitmap that `bytes` start with, and returns its length. Throws
/// InvalidInput.
std::size_t validate(std::string_view bytes);

/// Writes a bitmap with each container in its smallest form. It borrows the containers' bodies.
class Writer {
 public:
  /// Containers must be valid, and come in the order of their keys.
  void add(const Container& container);
  std::size_t size() const { return header_size() + body_bytes_; }
  void write(FunctionRef<void(std::string_view)> sink) const;

 private:
  struct Planned {
    std::size_t bytes() const;

    Container container;
    std::size_t runs;  // zero where the plain form is no larger
  };

  std::size_t header_size() const;
  void append_header(Buffer& out) const;

  std::vector<Planned> planned_;
  std::size_t body_bytes_ = 0;
  bool has_runs_ = false;
};

[[noreturn]] void refuse(std::string_view cause);
/// Removes `size` bytes from the front of `rest` and returns them, or refuses.
std::string_view take(std::string_view& rest, std::size_t size);

}  // namespace cardis::types::portable
