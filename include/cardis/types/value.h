#pragma once

#include <concepts>
#include <cstddef>
#include <memory>
#include <string_view>
#include <type_traits>
#include <utility>

#include "cardis/types/object.h"
#include "cardis/types/string.h"

namespace cardis::types {

/// What a key holds. Strings, and so sketches, are held directly; other types through a pointer.
class Value {
 public:
  Value() = default;
  Value(String string) : string_(std::move(string)) {}
  template <std::derived_from<Object> Type>
  Value(std::unique_ptr<Type> object) : object_(std::move(object)) {}

  /// The value as a `Type` (String or a subclass of Object), or null if it is something else.
  template <class Type>
  const Type* as() const {
    if constexpr (std::is_same_v<Type, String>) {
      return object_ ? nullptr : &string_;
    } else {
      return kind() == Type::kKind ? static_cast<const Type*>(object()) : nullptr;
    }
  }
  template <class Type>
  Type* as() {
    return const_cast<Type*>(std::as_const(*this).template as<Type>());
  }

  /// Null for a string.
  const Object* object() const { return object_.get(); }

  Kind kind() const { return object_ ? object_->kind() : Kind::kString; }
  std::string_view type_name() const { return object_ ? object_->type_name() : "string"; }

  /// Heap bytes beyond sizeof(Value).
  std::size_t memory_usage() const {
    return object_ ? object_->memory_usage() : string_.memory_usage();
  }

  Value clone() const { return object_ ? Value(object_->clone()) : Value(String(string_.view())); }

 private:
  std::unique_ptr<Object> object_;
  /// Empty if there is an object.
  String string_;
};

}  // namespace cardis::types
