#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "cardis/base/buffer.h"
#include "rdb/decoder.h"
#include "rdb/encoder.h"

// Cardis's own types are stored as Redis stores a module's values, so that Redis's tools can check
// and pass over them: a 64-bit id (nine six-bit letters, then a ten-bit version), then fields that
// each begin with their kind, then a zero.
namespace cardis::rdb {

struct ModuleId {
  static ModuleId unpack(std::uint64_t packed);
  /// `name` is nine characters from A-Z, a-z, 0-9, '-' and '_'.
  static std::uint64_t pack(std::string_view name, unsigned version);

  std::string name;
  unsigned version;
};

class ModuleWriter {
 public:
  explicit ModuleWriter(Encoder& out) : out_(out) {}

  void write_unsigned(std::uint64_t value);
  void write_signed(std::int64_t value) { write_unsigned(static_cast<std::uint64_t>(value)); }
  void write_double(double value);
  void write_bytes(std::string_view bytes);
  /// The same field, for bytes that are not in one place: `produce` passes exactly `size` of them,
  /// in any number of pieces, to the sink that it is given.
  void write_bytes(std::size_t size, FunctionRef<void(Encoder::Sink)> produce);
  void finish();

 private:
  Encoder& out_;
};

/// Every method throws InvalidInput if the next field is missing or of another kind.
class ModuleReader {
 public:
  explicit ModuleReader(Decoder& in) : in_(in) {}

  std::uint64_t read_unsigned();
  std::int64_t read_signed() { return static_cast<std::int64_t>(read_unsigned()); }
  /// An unsigned field that counts fields still to come. It is refused if they cannot all be there.
  std::size_t read_count();
  double read_double();
  /// The result is valid until the next read_bytes().
  std::string_view read_bytes();
  void finish();
  /// Passes over the remaining fields and the end mark.
  void skip_rest();

 private:
  Decoder& in_;
  Buffer scratch_;
};

}  // namespace cardis::rdb
