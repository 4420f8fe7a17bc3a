#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <type_traits>
#include <utility>

#include "cardis/types/object.h"
#include "cardis/types/string/string.h"

namespace cardis::types {

/// What a key holds. Strings, and so sketches, are held directly. Other types are held through a
/// pointer, which takes the string's place.
class Value {
 public:
  Value() : string_() {}
  Value(String string) : string_(std::move(string)) {}
  template <std::derived_from<Object> Type>
  Value(std::unique_ptr<Type> object) : boxed_{.object = std::move(object)} {}

  Value(Value&& other) noexcept {
    if (other.is_boxed()) {
      std::construct_at(&boxed_, std::move(other.boxed_));
    } else {
      std::construct_at(&string_, std::move(other.string_));
    }
  }
  Value& operator=(Value&& other) noexcept {
    Value taken(std::move(other));
    std::destroy_at(this);
    std::construct_at(this, std::move(taken));
    return *this;
  }
  ~Value() { is_boxed() ? std::destroy_at(&boxed_) : std::destroy_at(&string_); }

  /// The value as a `Type` (String or a subclass of Object), or null if it is something else.
  template <class Type>
  const Type* as() const {
    if constexpr (std::is_same_v<Type, String>) {
      return is_boxed() ? nullptr : &string_;
    } else {
      return kind() == Type::kKind ? static_cast<const Type*>(object()) : nullptr;
    }
  }
  template <class Type>
  Type* as() {
    return const_cast<Type*>(std::as_const(*this).template as<Type>());
  }

  /// Null for a string.
  const Object* object() const { return is_boxed() ? boxed_.object.get() : nullptr; }

  Kind kind() const { return is_boxed() ? object()->kind() : Kind::kString; }
  std::string_view type_name() const { return is_boxed() ? object()->type_name() : "string"; }

  /// Heap bytes beyond sizeof(Value).
  std::size_t memory_usage() const {
    return is_boxed() ? object()->memory_usage() : string_.memory_usage();
  }

  Value clone() const {
    return is_boxed() ? Value(object()->clone()) : Value(String(string_.view()));
  }

 private:
  struct Boxed {
    std::unique_ptr<Object> object;
    std::uint8_t unused[sizeof(String) - sizeof object - 1]{};
    std::uint8_t marker = String::kNeverLastByte;
  };
  static_assert(sizeof(Boxed) == sizeof(String));

  bool is_boxed() const {
    return reinterpret_cast<const std::uint8_t*>(this)[sizeof(String) - 1] ==
           String::kNeverLastByte;
  }

  union {
    String string_;
    Boxed boxed_;
  };
};

}  // namespace cardis::types
