#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

namespace cardis::types {

enum class Kind : std::uint8_t {
  kString,
  kSet,
  kCounter,
  kRoaring32,
  kRoaring64,
  kDictionary,
  kBloom,
};
constexpr std::size_t kKindCount = 7;

/// What the keyspace needs from every value type other than strings. Each final subclass also
/// declares `static constexpr Kind kKind`. Several threads may call const methods at once.
class Object {
 public:
  virtual ~Object() = default;

  virtual Kind kind() const = 0;
  /// The reply to TYPE.
  virtual std::string_view type_name() const = 0;
  /// The reply to OBJECT ENCODING.
  virtual std::string_view encoding() const = 0;
  /// Heap bytes, this object's included. It is asked around every edit, so it must be quick, and
  /// only non-const methods may change it.
  virtual std::size_t memory_usage() const = 0;
  virtual std::unique_ptr<Object> clone() const = 0;
};

}  // namespace cardis::types
