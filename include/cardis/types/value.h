#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <utility>

#include "cardis/types/object.h"
#include "cardis/types/string/string.h"

namespace cardis::types {

/// What a key holds. Strings, and so sketches, are held directly. Other types are held through a
/// pointer, which takes the string's place.
///
/// Several Values may share one content, so that a snapshot or a long command can read it on
/// another thread without a lock. A shared content never changes: whoever wants to change it calls
/// unshare() first.
class Value {
 public:
  Value() : string_() {}
  Value(String string) : string_(std::move(string)) {}
  template <std::derived_from<Object> Type>
  Value(std::unique_ptr<Type> object) : boxed_{.object = object.release()} {}
  Value(Value&& other) noexcept {
    if (other.is_boxed()) {
      std::construct_at(&boxed_, other.boxed_);
      std::construct_at(&other.string_);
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
  ~Value() { is_boxed() ? release_box() : std::destroy_at(&string_); }

  /// The value as a `Type` (String or a subclass of Object), or null if it is something else.
  template <class Type>
  const Type* as() const {
    if constexpr (std::is_same_v<Type, String>) {
      if (!is_boxed()) return &string_;
      return boxed_.object != nullptr ? nullptr : &shared_string();
    } else {
      return kind() == Type::kKind ? static_cast<const Type*>(object()) : nullptr;
    }
  }
  /// It must not be shared.
  template <class Type>
  Type* as() {
    return const_cast<Type*>(std::as_const(*this).template as<Type>());
  }

  /// Null for a string.
  const Object* object() const { return is_boxed() ? boxed_.object : nullptr; }
  Kind kind() const { return object() != nullptr ? object()->kind() : Kind::kString; }
  std::string_view type_name() const {
    return object() != nullptr ? object()->type_name() : "string";
  }
  /// Heap bytes beyond sizeof(Value), whether or not they are shared.
  std::size_t memory_usage() const {
    return object() != nullptr ? object()->memory_usage() : as<String>()->memory_usage();
  }
  /// Takes long only for a long string: large objects are made of pieces that their clones share.
  Value clone() const;

  // Sharing. Either of these may move the content, and leave earlier pointers to it stale.

  /// Another Value with this content, in constant time.
  Value share();
  /// Makes the content this Value's alone, by cloning it if others still have it. Returns the share
  /// that this gives up, which may turn out to be the last.
  Value unshare();

  /// Whether share() was called since the last unshare(). The others may have gone by now.
  bool is_shared() const { return is_boxed() && boxed_.shared != nullptr; }
  bool has_other_owners() const;
  /// Whether this still has the content of which `share` is a share.
  bool has_content_of(const Value& share) const;

  /// A claim tells the other owners that this one is working on a change, which theirs would spoil.
  /// It is advice only. A value that is not shared, being tiny, cannot be claimed.
  void set_claimed(bool claimed);
  bool is_claimed() const;

 private:
  struct Shared;

  struct Boxed {
    /// Null for a shared string. Owned, unless it is shared.
    Object* object = nullptr;
    Shared* shared = nullptr;
    std::uint8_t unused[sizeof(String) - 2 * sizeof(void*) - 1]{};
    std::uint8_t marker = String::kNeverLastByte;
  };
  static_assert(sizeof(Boxed) == sizeof(String));

  explicit Value(Boxed boxed) : boxed_(boxed) {}

  bool is_boxed() const {
    return reinterpret_cast<const std::uint8_t*>(this)[sizeof(String) - 1] ==
           String::kNeverLastByte;
  }
  [[gnu::pure]] const String& shared_string() const;
  void release_box() noexcept;

  union {
    String string_;
    Boxed boxed_;
  };
};

}  // namespace cardis::types
