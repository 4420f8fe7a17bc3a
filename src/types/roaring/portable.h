#pragma once

#include <cstddef>
#include <string_view>

#include "cardis/base/buffer.h"
#include "cardis/base/bytes.h"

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

/// Checks every rule above for the bitmap that `bytes` start with, and returns its length. Throws
/// InvalidInput.
std::size_t validate(std::string_view bytes);

/// Appends a valid bitmap, with each container in its smallest form.
void append_canonical(Buffer& out, std::string_view bitmap);

[[noreturn]] void refuse(std::string_view cause);
/// Removes `size` bytes from the front of `rest` and returns them, or refuses.
std::string_view take(std::string_view& rest, std::size_t size);

template <class Number>
void append_number(Buffer& out, std::size_t value) {
  store_le(out.prepare(sizeof(Number)), static_cast<Number>(value));
  out.commit(sizeof(Number));
}

}  // namespace cardis::types::portable
