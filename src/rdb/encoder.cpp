#include "rdb/encoder.h"

#include <lzf.h>

#include <algorithm>
#include <bit>
#include <limits>

// LZF data is a series of items, each of which starts with a control byte.
//   000nnnnn                      n + 1 literal bytes follow
//   nnnddddd dddddddd             copy n + 2 bytes from d + 1 bytes back, for n from 1 to 6
//   111ddddd nnnnnnnn dddddddd    copy n + 9 bytes
//
// A string's packed size is stored before its data. The library can tell that size only by packing
// the whole string, and need not pack it the same way twice. So a long string gets a simpler
// treatment, which is sized in one pass and written in another: only runs of one byte are packed,
// as copies from one byte back. That is where most of the gain lies in a bitmap.
namespace cardis::rdb {
namespace {

constexpr std::size_t kMaxPackedAtOnce = std::size_t{4} << 20;

constexpr std::size_t kMaxLiteral = 32;
constexpr std::size_t kMinCopy = 3;
constexpr std::size_t kMinLongCopy = 9;
constexpr std::size_t kMaxCopy = 264;

constexpr std::size_t worthwhile_size(std::size_t size) { return size - size / 8; }

/// Compares the word at `at` with the one that starts a byte earlier. A byte of the result is zero
/// where the string repeats its previous byte.
template <class Word>
Word changes_at(std::string_view bytes, std::size_t at) {
  return load_le<Word>(&bytes[at]) ^ load_le<Word>(&bytes[at - 1]);
}

/// Cuts a string into LZF items: literal(bytes), and repeat(count) for copies of the last byte.
void for_each_run_length_item(std::string_view bytes, const auto& literal, const auto& repeat) {
  std::size_t done = 0;
  const auto literals_until = [&](std::size_t end) {
    for (; done < end; done = std::min(end, done + kMaxLiteral)) {
      literal(bytes.substr(done, std::min(end - done, kMaxLiteral)));
    }
  };
  for (std::size_t at = 1; at + kMaxCopy <= bytes.size();) {
    if (const auto changes = changes_at<std::uint32_t>(bytes, at); changes != 0) {
      at += (std::bit_width(changes) + 7) / 8;
      continue;
    }
    literals_until(at);
    for (std::uint64_t changes = 0; changes == 0 && at < done + kMaxCopy;) {
      changes = changes_at<std::uint64_t>(bytes, at);
      at += std::countr_zero(changes) / 8;
    }
    repeat(at - done);
    done = at;
  }
  literals_until(bytes.size());
}

}  // namespace

void Encoder::long_length(std::uint64_t value) {
  if (value < 1 << 14) {
    fixed(std::byteswap(static_cast<std::uint16_t>(kLength14 << 8 | value)));
  } else if (value <= std::numeric_limits<std::uint32_t>::max()) {
    fixed<std::uint8_t>(kLength32);
    fixed(std::byteswap(static_cast<std::uint32_t>(value)));
  } else {
    fixed<std::uint8_t>(kLength64);
    fixed(std::byteswap(value));
  }
}

std::string_view Encoder::hand_over(std::string_view bytes) {
  if (!out_.empty()) (*sink_)(out_.view());
  out_.clear();
  for (; bytes.size() >= kSliceBytes; bytes.remove_prefix(kSliceBytes)) {
    (*sink_)(bytes.substr(0, kSliceBytes));
  }
  return bytes;
}

void Encoder::begin_compressed(std::size_t packed_size, std::size_t size) {
  fixed<std::uint8_t>(kCompressed);
  length(packed_size);
  length(size);
}

void Encoder::compressed_string(std::string_view bytes) {
  if (bytes.size() > kMaxPackedAtOnce) return run_length_string(bytes);
  const auto size = static_cast<unsigned>(bytes.size());
  const auto room = static_cast<unsigned>(worthwhile_size(size));
  Buffer packed;
  packed.commit(lzf_compress(bytes.data(), size, packed.prepare(room), room));
  if (packed.empty()) return string(bytes);
  begin_compressed(packed.size(), size);
  raw(packed.view());
}

void Encoder::run_length_string(std::string_view bytes) {
  std::size_t packed_size = 0;
  for_each_run_length_item(
      bytes, [&](std::string_view literal) { packed_size += 1 + literal.size(); },
      [&](std::size_t count) { packed_size += count < kMinLongCopy ? 2 : 3; });
  if (packed_size > worthwhile_size(bytes.size())) return string(bytes);

  begin_compressed(packed_size, bytes.size());
  const auto write_literal = [&](std::string_view literal) {
    fixed(static_cast<std::uint8_t>(literal.size() - 1));
    raw(literal);
  };
  const auto write_repeat = [&](std::size_t count) {
    fixed(static_cast<std::uint8_t>((std::min(count, kMinLongCopy) - kMinCopy + 1) << 5));
    if (count >= kMinLongCopy) fixed(static_cast<std::uint8_t>(count - kMinLongCopy));
    raw({"\0", 1});  // the distance
  };
  for_each_run_length_item(bytes, write_literal, write_repeat);
}

}  // namespace cardis::rdb
