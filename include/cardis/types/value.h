#pragma once

#include <concepts>
#include <cstddef>
#include <memory>
#include <string_view>
#include <type_traits>
#include <utility>
#include <variant>

#include "cardis/types/object.h"
#include "cardis/types/string.h"

namespace cardis::types {

/// What a key holds. Strings, and so sketches, are held directly; other types through a pointer.
class Value {
 public:
  Value() = default;
  Value(String string) : content_(std::move(string)) {}
  template <std::derived_from<Object> Type>
  Value(std::unique_ptr<Type> object) : content_(Boxed(std::move(object))) {}

  /// The value as a `Type` (String or a subclass of Object), or null if it is something else.
  template <class Type>
  const Type* as() const {
    if constexpr (std::is_same_v<Type, String>) {
      return std::get_if<String>(&content_);
    } else {
      return kind() == Type::kKind ? static_cast<const Type*>(object()) : nullptr;
    }
  }
  template <class Type>
  Type* as() {
    return const_cast<Type*>(std::as_const(*this).template as<Type>());
  }

  /// Null for a string.
  const Object* object() const {
    const Boxed* boxed = std::get_if<Boxed>(&content_);
    return boxed ? boxed->get() : nullptr;
  }

  Kind kind() const { return object() ? object()->kind() : Kind::kString; }
  std::string_view type_name() const { return object() ? object()->type_name() : "string"; }

  /// Heap bytes beyond sizeof(Value).
  std::size_t memory_usage() const {
    const auto* string = as<String>();
    return string ? string->memory_usage() : object()->memory_usage();
  }

  Value clone() const {
    const auto* string = as<String>();
    return string ? Value(String(string->view())) : Value(object()->clone());
  }

 private:
  using Boxed = std::unique_ptr<Object>;

  std::variant<String, Boxed> content_;
};

}  // namespace cardis::types
