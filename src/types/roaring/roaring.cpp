#include "cardis/types/roaring/roaring.h"

#include <algorithm>
#include <vector>

#include "cardis/base/bytes.h"
#include "types/roaring/part.h"
#include "types/roaring/portable.h"

namespace cardis::types {
namespace {

constexpr std::uint32_t high_half(std::uint64_t id) { return static_cast<std::uint32_t>(id >> 32); }
constexpr std::uint32_t low_half(std::uint64_t id) { return static_cast<std::uint32_t>(id); }
constexpr std::uint64_t join_halves(std::uint64_t high, std::uint32_t low) {
  return high << 32 | low;
}

}  // namespace

Roaring::Roaring() : parts_(std::make_unique<Parts>()) {}
Roaring::Roaring(const Roaring& other) : Roaring() { add_all(other); }
Roaring::Roaring(Roaring&& other) noexcept = default;
Roaring& Roaring::operator=(Roaring&& other) noexcept = default;
Roaring::~Roaring() = default;

void Roaring::adopt(std::uint32_t high, Part part) {
  if (part.size() == 0) return;
  size_ += part.size();
  part_bytes_ += part.memory_usage();
  parts_->emplace_hint(parts_->end(), high, std::move(part));
}

template <class Edit>
void Roaring::edit(Part& part, const Edit& change) {
  const std::uint64_t old_size = part.size();
  const std::size_t old_bytes = part.memory_usage();
  change();
  size_ += part.size() - old_size;
  part_bytes_ += part.memory_usage() - old_bytes;
}

bool Roaring::add(std::uint64_t id) {
  const auto [found, created] = parts_->try_emplace(high_half(id));
  Part& part = found->second;
  if (created) part_bytes_ += part.memory_usage();
  bool added = false;
  edit(part, [&] { added = part.add(low_half(id)); });
  return added;
}

bool Roaring::remove(std::uint64_t id) {
  const auto found = parts_->find(high_half(id));
  if (found == parts_->end()) return false;
  Part& part = found->second;
  bool removed = false;
  edit(part, [&] { removed = part.remove(low_half(id)); });
  if (part.size() == 0) {
    part_bytes_ -= part.memory_usage();
    parts_->erase(found);
  }
  return removed;
}

void Roaring::add_all(const Roaring& other) {
  if (&other == this) return;
  for (const auto& theirs : *other.parts_) {
    if (const auto ours = parts_->find(theirs.first); ours != parts_->end()) {
      edit(ours->second, [&] { ours->second.add_all(theirs.second); });
    } else {
      adopt(theirs.first, theirs.second);
    }
  }
}

bool Roaring::contains(std::uint64_t id) const {
  const auto found = parts_->find(high_half(id));
  return found != parts_->end() && found->second.contains(low_half(id));
}

std::optional<std::uint64_t> Roaring::min() const {
  if (empty()) return std::nullopt;
  return join_halves(parts_->begin()->first, parts_->begin()->second.min());
}

std::optional<std::uint64_t> Roaring::max() const {
  if (empty()) return std::nullopt;
  return join_halves(parts_->rbegin()->first, parts_->rbegin()->second.max());
}

void Roaring::for_each(FunctionRef<void(std::uint64_t)> visit, std::uint64_t first,
                       std::uint64_t count) const {
  for (auto at = parts_->begin(); at != parts_->end() && count > 0; ++at) {
    const Part& part = at->second;
    const std::uint64_t skipped = std::min(first, part.size());
    const std::uint64_t taken = std::min(count, part.size() - skipped);
    part.for_each([&](std::uint32_t low) { visit(join_halves(at->first, low)); }, skipped, taken);
    first -= skipped;
    count -= taken;
  }
}

std::size_t Roaring::memory_usage() const { return sizeof(Parts) + part_bytes_; }

Roaring Roaring::combine(Operation operation, Operands operands) {
  // Only unions and exclusive ors can hold ids that the first operand lacks.
  const bool widens = operation == Operation::kOr || operation == Operation::kXor;
  std::map<std::uint32_t, std::vector<const Part*>> groups;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    for (const auto& [high, part] : *operands[i]->parts_) {
      if (i == 0 || widens || groups.contains(high)) groups[high].push_back(&part);
    }
  }
  Roaring result;
  for (const auto& [high, group] : groups) {
    if (operation == Operation::kAnd && group.size() < operands.size()) continue;
    result.adopt(high, Part::combine(operation, group));
  }
  return result;
}

std::uint64_t Roaring::combined_size(Operation operation, Operands operands) {
  if (operands.size() == 1) return operands[0]->size();
  if (operands.size() != 2) return combine(operation, operands).size();
  const std::uint64_t shared = operands[0]->intersection_size(*operands[1]);
  const std::uint64_t only_first = operands[0]->size() - shared;
  const std::uint64_t only_second = operands[1]->size() - shared;
  if (operation == Operation::kAnd) return shared;
  if (operation == Operation::kDifference) return only_first;
  return only_first + only_second + (operation == Operation::kOr ? shared : 0);
}

std::uint64_t Roaring::intersection_size(const Roaring& other) const {
  if (other.parts_->size() < parts_->size()) return other.intersection_size(*this);
  std::uint64_t shared = 0;
  for (const auto& [high, part] : *parts_) {
    const auto found = other.parts_->find(high);
    if (found != other.parts_->end()) shared += part.intersection_size(found->second);
  }
  return shared;
}

// The 64-bit format is a 64-bit count of parts, then each one's high 32 bits and its bitmap.

void Roaring::serialize(Buffer& out, Width width) const {
  Buffer scratch;
  if (width == Width::k32) {
    return empty() ? Part().serialize(out, scratch) : parts_->at(0).serialize(out, scratch);
  }
  portable::append_number<std::uint64_t>(out, parts_->size());
  for (const auto& [high, part] : *parts_) {
    portable::append_number<std::uint32_t>(out, high);
    part.serialize(out, scratch);
  }
}

Roaring Roaring::deserialize(std::string_view bytes, Width width) {
  Roaring result;
  if (width == Width::k32) {
    result.adopt(0, Part::deserialize(bytes));
  } else {
    std::optional<std::uint32_t> previous;
    for (auto left = load_le<std::uint64_t>(portable::take(bytes, 8).data()); left > 0; --left) {
      const auto high = load_le<std::uint32_t>(portable::take(bytes, 4).data());
      if (high <= previous) portable::refuse("its 32-bit parts are out of order");
      previous = high;
      result.adopt(high, Part::deserialize(bytes));
    }
  }
  if (!bytes.empty()) portable::refuse("other bytes follow it");
  return result;
}

}  // namespace cardis::types
