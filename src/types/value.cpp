#include "cardis/types/value.h"

#include <atomic>

namespace cardis::types {

struct Value::Shared {
  /// Not itself shared.
  Value content;
  std::atomic<std::uint32_t> owners = 1;
  std::atomic<bool> claimed = false;
};

Value Value::clone() const {
  return object() != nullptr ? Value(object()->clone()) : Value(String(as<String>()->view()));
}

Value Value::share() {
  if (!is_boxed() && string_.size() <= String::kInlineCapacity) return clone();
  if (!is_shared()) {
    Object* const own_object = is_boxed() ? boxed_.object : nullptr;
    *this = Value(Boxed{own_object, new Shared{std::move(*this)}});
  }
  boxed_.shared->owners.fetch_add(1, std::memory_order_relaxed);
  return Value(boxed_);
}

Value Value::unshare() {
  if (!is_shared()) return {};
  if (has_other_owners()) return std::exchange(*this, clone());
  *this = std::move(boxed_.shared->content);
  return {};
}

bool Value::has_other_owners() const {
  return is_shared() && boxed_.shared->owners.load(std::memory_order_acquire) > 1;
}

bool Value::has_content_of(const Value& share) const {
  if (share.is_shared()) return is_shared() && boxed_.shared == share.boxed_.shared;
  return as<String>() != nullptr && as<String>()->view() == share.string_.view();
}

void Value::set_claimed(bool claimed) {
  if (is_shared()) boxed_.shared->claimed = claimed;
}

bool Value::is_claimed() const { return is_shared() && boxed_.shared->claimed; }

const String& Value::shared_string() const { return boxed_.shared->content.string_; }

void Value::release_box() noexcept {
  if (boxed_.shared == nullptr) {
    delete boxed_.object;
  } else if (boxed_.shared->owners.fetch_sub(1, std::memory_order_acq_rel) == 1) {
    delete boxed_.shared;
  }
}

}  // namespace cardis::types
