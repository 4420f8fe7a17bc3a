#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "cardis/base/bytes.h"
#include "cardis/base/function_ref.h"
#include "cardis/types/string/string.h"

/// HyperLogLog sketches in Redis's layout, byte for byte.
///
/// A sketch is a string, so clients can make it hold anything. Every parameter named `sketch` must
/// have passed is_sketch(). A sparse one can still be corrupt, when its runs do not cover exactly
/// kRegisters registers; each function says how it reports that, and none goes out of bounds.
namespace cardis::types::hll {

inline constexpr std::size_t kRegisters = 16384;
inline constexpr std::size_t kHeaderSize = 16;
inline constexpr std::size_t kDenseSize = kHeaderSize + kRegisters / 4 * 3;

/// One byte for each register of a sketch.
using Registers = std::array<std::uint8_t, kRegisters>;

inline bool is_dense(std::string_view sketch) { return sketch[4] == 0; }

inline bool is_sketch(std::string_view bytes) {
  if (bytes.size() < kHeaderSize || !equal_bytes({bytes.data(), 4}, "HYLL")) return false;
  return is_dense(bytes) ? bytes.size() == kDenseSize : bytes[4] == 1;
}

/// The size beyond which a sparse sketch turns dense rather than grow: `hll-sparse-max-bytes`.
class SparseLimit {
 public:
  static constexpr std::size_t kDefault = 3000;

  explicit SparseLimit(std::size_t bytes = kDefault) : bytes_(bytes) {}

  bool allows(std::size_t size) {
    mattered_ |= (size <= bytes_) != (size <= kDefault);
    return size <= bytes_;
  }
  /// Whether the default limit would have decided anything differently.
  bool mattered() const { return mattered_; }

 private:
  std::size_t bytes_;
  bool mattered_ = false;
};

String empty_sketch();

enum class AddResult { kUnchanged, kChanged, kCorrupt };

/// PFADD. Calls `edit` once, before the first change if there is one, for a writable `sketch`.
/// After kCorrupt, the ids before the one that met the damage stay added.
AddResult add(const String& sketch, FunctionRef<String&()> edit,
              std::span<const std::string_view> ids, SparseLimit& limit);

/// Starts to fetch what add() will read for `id`. `value` may hold any bytes, and none is read.
void prefetch(const String& value, std::string_view id);

/// The count stored in the header, unless it is stale.
std::optional<std::uint64_t> cached_count(std::string_view sketch);
/// Counts afresh. Returns nothing if the sketch is corrupt.
std::optional<std::uint64_t> count(const String& sketch);
/// The same, but stores the count in the header; `edit` is as for add(). From then on a dense
/// sketch keeps a histogram, which makes further counts take constant time.
std::optional<std::uint64_t> count_and_cache(const String& sketch, FunctionRef<String&()> edit);

/// Raises `registers` to those of `sketch`. Returns false, having raised some, if it is corrupt.
[[nodiscard]] bool merge_into(std::span<std::uint8_t, kRegisters> registers,
                              std::string_view sketch);

/// A new sketch that holds `registers`, sparse if they fit: what PFMERGE of sparse sources makes.
String encode(std::span<const std::uint8_t, kRegisters> registers, SparseLimit& limit);
inline String encode(std::span<const std::uint8_t, kRegisters> registers) {
  SparseLimit limit;
  return encode(registers, limit);
}

/// Returns false, having changed nothing, if the sketch is corrupt.
[[nodiscard]] bool make_dense(String& sketch);

/// The runs of a sparse sketch in the notation of PFDEBUG DECODE.
std::string describe_runs(std::string_view sketch);

/// The union of any number of sketches. It is large, and meant for the stack.
class Union {
 public:
  /// Dense sketches are merged several at a time, so `sketch` must stay as it is until the next
  /// call of another method. Returns false if it is corrupt, which spoils the union.
  [[nodiscard]] bool add(std::string_view sketch);

  const Registers& registers();
  std::uint64_t count();
  /// PFMERGE. `sketch` must be empty_sketch() or among those added. It uses up the union.
  void store(String& sketch, SparseLimit& limit);

 private:
  Registers& merged_so_far() { return registers_ ? *registers_ : registers_.emplace(); }

  /// Absent while all that was added is still waiting.
  alignas(64) std::optional<Registers> registers_;
  std::array<const std::uint8_t*, 64> waiting_;
  std::size_t waiting_count_ = 0;
  bool any_dense_ = false;
};

}  // namespace cardis::types::hll
