#include "rdb/encoder.h"

#include <lzf.h>

#include <limits>

namespace cardis::rdb {

void Encoder::long_length(std::uint64_t value) {
  if (value < 1 << 14) {
    fixed(__builtin_bswap16(static_cast<std::uint16_t>(kLength14 << 8 | value)));
  } else if (value <= std::numeric_limits<std::uint32_t>::max()) {
    fixed<std::uint8_t>(kLength32);
    fixed(__builtin_bswap32(static_cast<std::uint32_t>(value)));
  } else {
    fixed<std::uint8_t>(kLength64);
    fixed(__builtin_bswap64(value));
  }
}

void Encoder::compressed_string(std::string_view bytes) {
  const auto size = static_cast<unsigned>(bytes.size());
  const unsigned worthwhile = size - size / 8;
  Buffer packed;
  packed.commit(lzf_compress(bytes.data(), size, packed.prepare(worthwhile), worthwhile));
  if (packed.empty()) return string(bytes);

  fixed<std::uint8_t>(kCompressed);
  length(packed.size());
  length(size);
  out_.append(packed.view());
}

}  // namespace cardis::rdb
