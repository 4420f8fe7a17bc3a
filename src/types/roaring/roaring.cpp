#include "cardis/types/roaring/roaring.h"

#include <algorithm>
#include <ranges>
#include <vector>

#include "cardis/base/bytes.h"
#include "types/roaring/portable.h"
#include "types/roaring/tree.h"

namespace cardis::types {
namespace {

using roaring::Node;
using roaring::Part;

/// Visits the result of an operation as one part for each high half, in order.
void combine_trees(Roaring::Operation operation, std::span<const Node* const> roots,
                   FunctionRef<void(Part&&)> visit) {
  struct Placed {
    std::uint32_t high;
    std::uint32_t operand;
    const Part* part;
  };
  std::vector<Placed> all;
  all.reserve(roots.size());
  for (std::uint32_t i = 0; i < roots.size(); ++i) {
    roots[i]->for_each_part([&](const Part& part) { all.push_back({part.high(), i, &part}); });
  }
  if (!std::ranges::is_sorted(all, {}, &Placed::high)) {
    std::ranges::stable_sort(all, {}, &Placed::high);
  }
  const std::vector parts(std::from_range, all | std::views::transform(&Placed::part));

  std::vector<Part::Row> rows;
  const auto same_high = [](const Placed& a, const Placed& b) { return a.high == b.high; };
  const auto same_operand = [](const Placed& a, const Placed& b) { return a.operand == b.operand; };
  for (const auto group : all | std::views::chunk_by(same_high)) {
    rows.clear();
    for (const auto row : group | std::views::chunk_by(same_operand)) {
      rows.emplace_back(&parts[row.begin() - all.begin()], row.size());
    }
    if (operation == Roaring::Operation::kAnd && rows.size() < roots.size()) continue;
    if (operation == Roaring::Operation::kDifference && group.front().operand != 0) continue;
    visit(Part::combine(operation, rows));
  }
}

/// Visits each high half that is in use, with the portable bitmap of its low halves.
void for_each_bitmap(const Node& root,
                     FunctionRef<void(std::uint32_t, const portable::Writer&)> visit) {
  portable::Writer writer;
  std::optional<std::uint32_t> high;
  root.for_each_part([&](const Part& part) {
    if (high && high != part.high()) visit(*high, std::exchange(writer, {}));
    high = part.high();
    part.serialize(writer);
  });
  if (high) visit(*high, writer);
}

std::uint64_t count_bitmaps(const Node& root) {
  std::uint64_t count = 0;
  std::optional<std::uint32_t> high;
  root.for_each_part(
      [&](const Part& part) { count += std::exchange(high, part.high()) != part.high(); });
  return count;
}

template <class Number>
void write_portable_number(Roaring::Sink sink, Number number) {
  sink({reinterpret_cast<const char*>(&number), sizeof number});
}

}  // namespace

Roaring::Roaring() : root_(std::in_place) {}
Roaring::Roaring(CopyOnWrite<Node> root) : root_(std::move(root)) {}
Roaring::Roaring(const Roaring& other) = default;
Roaring::Roaring(Roaring&& other) noexcept = default;
Roaring& Roaring::operator=(const Roaring& other) = default;
Roaring& Roaring::operator=(Roaring&& other) noexcept = default;
Roaring::~Roaring() = default;

bool Roaring::add(std::uint64_t id) {
  bool added = false;
  Node::edit(root_, id, [&](Part& part, std::uint64_t) { added = part.add(id); });
  return added;
}

bool Roaring::remove(std::uint64_t id) {
  bool removed = false;
  Node::edit(root_, id, [&](Part& part, std::uint64_t) { removed = part.remove(id); });
  return removed;
}

void Roaring::add_all(const Roaring& other) {
  if (&other == this) return;
  other.root_->for_each_part([&](const Part& theirs) {
    // Their part may span several of ours.
    const std::uint64_t max = theirs.max();
    for (std::optional first = theirs.start(); first;) {
      Node::edit(root_, *first, [&](Part& ours, std::uint64_t last) {
        ours.add_all(theirs, *first, last);
        first = last < max ? std::optional(theirs.container_after(last)) : std::nullopt;
      });
    }
  });
}

bool Roaring::contains(std::uint64_t id) const { return root_->part_for(id).contains(id); }
std::uint64_t Roaring::size() const { return root_->size(); }
std::size_t Roaring::memory_usage() const { return root_->memory_usage(); }

std::optional<std::uint64_t> Roaring::min() const {
  if (empty()) return std::nullopt;
  return root_->part_for(0).min();
}

std::optional<std::uint64_t> Roaring::max() const {
  if (empty()) return std::nullopt;
  return root_->part_for(UINT64_MAX).max();
}

void Roaring::for_each(FunctionRef<void(std::uint64_t)> visit, std::uint64_t first,
                       std::uint64_t count) const {
  if (first < size()) root_->for_each_id(visit, first, std::min(count, size() - first));
}

std::vector<const Node*> Roaring::roots_of(Operands operands) {
  return {std::from_range,
          operands | std::views::transform([](const Roaring* set) { return &*set->root_; })};
}

Roaring Roaring::combine(Operation operation, Operands operands) {
  if (operands.size() == 1) return *operands[0];
  roaring::TreeBuilder result;
  combine_trees(operation, roots_of(operands), [&](Part&& part) { result.add(std::move(part)); });
  return Roaring(std::move(result).finish());
}

std::uint64_t Roaring::combined_size(Operation operation, Operands operands) {
  if (operands.size() == 1) return operands[0]->size();
  if (operands.size() != 2) {
    std::uint64_t size = 0;
    combine_trees(operation, roots_of(operands), [&](const Part& part) { size += part.size(); });
    return size;
  }
  const std::uint64_t shared = operands[0]->intersection_size(*operands[1]);
  const std::uint64_t only_first = operands[0]->size() - shared;
  const std::uint64_t only_second = operands[1]->size() - shared;
  if (operation == Operation::kAnd) return shared;
  if (operation == Operation::kDifference) return only_first;
  return only_first + only_second + (operation == Operation::kOr ? shared : 0);
}

std::uint64_t Roaring::intersection_size(const Roaring& other) const {
  if (other.memory_usage() < memory_usage()) return other.intersection_size(*this);
  std::uint64_t shared = 0;
  root_->for_each_part([&](const Part& ours) {
    const auto count_shared = [&](const Part& theirs) {
      if (theirs.high() == ours.high()) shared += ours.intersection_size(theirs);
    };
    other.root_->for_each_part(count_shared, ours.start(), ours.max());
  });
  return shared;
}

// The 64-bit format is a 64-bit count of bitmaps, then each one's high 32 bits and the bitmap.

void Roaring::serialize(Buffer& out, Width width) const {
  serialize([&](std::string_view piece) { out.append(piece); }, width);
}

void Roaring::serialize(Sink sink, Width width) const {
  if (width == Width::k32 && empty()) return portable::Writer().write(sink);
  if (width == Width::k64) write_portable_number(sink, count_bitmaps(*root_));
  for_each_bitmap(*root_, [&](std::uint32_t high, const portable::Writer& bitmap) {
    if (width == Width::k64) write_portable_number(sink, high);
    bitmap.write(sink);
  });
}

std::size_t Roaring::serialized_size(Width width) const {
  if (width == Width::k32 && empty()) return portable::Writer().size();
  std::size_t size = width == Width::k64 ? sizeof(std::uint64_t) : 0;
  for_each_bitmap(*root_, [&](std::uint32_t high, const portable::Writer& bitmap) {
    size += (width == Width::k64 ? sizeof high : 0) + bitmap.size();
  });
  return size;
}

Roaring Roaring::deserialize(std::string_view bytes, Width width) {
  roaring::TreeBuilder result;
  if (width == Width::k32) {
    result.add(Part::deserialize(0, bytes));
  } else {
    std::optional<std::uint32_t> previous;
    for (auto left = load_le<std::uint64_t>(portable::take(bytes, 8).data()); left > 0; --left) {
      const auto high = load_le<std::uint32_t>(portable::take(bytes, 4).data());
      if (high <= previous) portable::refuse("its 32-bit parts are out of order");
      previous = high;
      result.add(Part::deserialize(high, bytes));
    }
  }
  if (!bytes.empty()) portable::refuse("other bytes follow it");
  return Roaring(std::move(result).finish());
}

}  // namespace cardis::types
