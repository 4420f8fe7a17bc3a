#include "cardis/base/crc64.h"

#include <isa-l/crc64.h>

namespace cardis {

std::uint64_t crc64(std::string_view bytes, std::uint64_t previous) {
  // ISA-L inverts the state on entry and on exit, and Redis does neither.
  return ~crc64_jones_refl(~previous, reinterpret_cast<const unsigned char*>(bytes.data()),
                           bytes.size());
}

}  // namespace cardis
