#include "types/roaring/tree.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace cardis::types::roaring {
namespace {

constexpr std::size_t kMaxChildren = 128;

Child leaf_from(std::uint64_t start, Part part) {
  return {start, Tree(std::in_place, std::move(part))};
}

/// Moves from `children`.
Child branch_of(std::span<Child> children) {
  return {children.front().start,
          Tree(std::in_place, std::vector(std::from_range, children | std::views::as_rvalue))};
}

std::optional<Child> edit_leaf(Part& part, std::uint64_t id, std::uint64_t last,
                               Node::Change change) {
  if (part.high() == high_half(id)) {
    change(part, last);
    if (!part.oversized()) return std::nullopt;
    Part upper = part.split();
    const std::uint64_t start = upper.start();
    return leaf_from(start, std::move(upper));
  }
  Part other(high_half(id));
  change(other, last);
  if (other.size() == 0) return std::nullopt;
  if (part.size() == 0 || other.high() < part.high()) std::swap(part, other);
  if (other.size() == 0) return std::nullopt;
  const std::uint64_t start = std::uint64_t{other.high()} << 32;
  return leaf_from(start, std::move(other));
}

}  // namespace

Node::Branch::Branch(std::vector<Child> children) : children_(std::move(children)) {
  for (const Child& child : children_) {
    size_ += child.tree->size();
    bytes_ += child.tree->memory_usage();
  }
}

std::size_t Node::Branch::index_for(std::uint64_t id) const {
  // A binary search with no branch to mispredict.
  std::size_t index = 0;
  for (std::size_t count = children_.size(); count > 1; count -= count / 2) {
    index += children_[index + count / 2].start <= id ? count / 2 : 0;
  }
  return index;
}

std::optional<Child> Node::Branch::edit(std::uint64_t id, std::uint64_t last, Change change) {
  const auto at = children_.begin() + static_cast<std::ptrdiff_t>(index_for(id));
  const auto next = at + 1;
  Node& child = at->tree.edit();
  const std::uint64_t old_size = child.size();
  const std::size_t old_bytes = child.memory_usage();
  std::optional<Child> upper =
      child.edit(id, next == children_.end() ? last : next->start - 1, change);
  size_ += child.size() - old_size;
  bytes_ += child.memory_usage() - old_bytes;

  if (upper) {
    size_ += upper->tree->size();
    bytes_ += upper->tree->memory_usage();
    children_.insert(next, *std::move(upper));
    if (children_.size() > kMaxChildren) return split();
  } else if (child.size() == 0) {
    bytes_ -= child.memory_usage();
    children_.erase(at);
  }
  return std::nullopt;
}

Child Node::Branch::split() {
  const auto middle = children_.begin() + kMaxChildren / 2;
  Child upper = branch_of({middle, children_.end()});
  children_.erase(middle, children_.end());
  children_.shrink_to_fit();
  size_ -= upper.tree->size();
  bytes_ -= upper.tree->memory_usage();
  return upper;
}

const Part& Node::part_for(std::uint64_t id) const {
  const Node* node = this;
  while (const auto* branch = std::get_if<Branch>(&node->content_)) {
    node = &*branch->children()[branch->index_for(id)].tree;
  }
  return std::get<Part>(node->content_);
}

void Node::for_each_part(FunctionRef<void(const Part&)> visit, std::uint64_t first,
                         std::uint64_t last) const {
  if (const auto* branch = std::get_if<Branch>(&content_)) {
    const std::size_t end = branch->index_for(last) + 1;
    for (std::size_t i = branch->index_for(first); i < end; ++i) {
      branch->children()[i].tree->for_each_part(visit, first, last);
    }
  } else if (size() > 0) {
    visit(std::get<Part>(content_));
  }
}

void Node::for_each_id(FunctionRef<void(std::uint64_t)> visit, std::uint64_t first,
                       std::uint64_t count) const {
  if (const auto* part = std::get_if<Part>(&content_)) return part->for_each(visit, first, count);
  for (const Child& child : std::get<Branch>(content_).children()) {
    const std::uint64_t skipped = std::min(first, child.tree->size());
    const std::uint64_t taken = std::min(count, child.tree->size() - skipped);
    if (taken > 0) child.tree->for_each_id(visit, skipped, taken);
    first -= skipped;
    count -= taken;
  }
}

std::optional<Child> Node::edit(std::uint64_t id, std::uint64_t last, Change change) {
  if (auto* part = std::get_if<Part>(&content_)) return edit_leaf(*part, id, last, change);
  return std::get<Branch>(content_).edit(id, last, change);
}

void Node::edit(Tree& root, std::uint64_t id, Change change) {
  if (std::optional<Child> upper = root.edit().edit(id, UINT64_MAX, change)) {
    root = Tree(std::in_place, std::vector<Child>{{0, root}, *std::move(upper)});
  }
  while (const auto* branch = std::get_if<Branch>(&root->content_)) {
    if (branch->children().size() > 1) return;
    root = branch->children().front().tree;
  }
  if (root->size() == 0) root = Tree(std::in_place);
}

void TreeBuilder::add(Part part) {
  if (part.oversized()) {
    Part upper = part.split();
    add(std::move(part));
    add(std::move(upper));
  } else if (part.size() > 0) {
    const std::uint64_t start = part.start();
    nodes_.push_back(leaf_from(start, std::move(part)));
  }
}

Tree TreeBuilder::finish() && {
  if (nodes_.empty()) return Tree(std::in_place);
  while (nodes_.size() > 1) {
    std::vector<Child> branches;
    for (const auto children : nodes_ | std::views::chunk(kMaxChildren)) {
      branches.push_back(branch_of(children));
    }
    nodes_ = std::move(branches);
  }
  return std::move(nodes_.front().tree);
}

}  // namespace cardis::types::roaring
