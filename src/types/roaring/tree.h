#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "cardis/base/copy_on_write.h"
#include "cardis/base/function_ref.h"
#include "types/roaring/part.h"

// A Roaring set is a B-tree whose leaves are Parts. Sets share nodes, and an edit copies the shared
// ones on its path, none of which is large. A small set is a single leaf.
//
// Each node covers a range of ids that starts and ends with a container, and only the root can be
// empty. Nodes split when they grow too large and go when they empty, but are never merged.
namespace cardis::types::roaring {

using Tree = CopyOnWrite<Node>;

struct Child {
  /// The lowest id that it covers. A branch's first child covers all lower ones too.
  std::uint64_t start;
  Tree tree;
};

class Node {
 public:
  /// Edits a part, in which it may put ids up to the one given.
  using Change = FunctionRef<void(Part&, std::uint64_t last)>;

  explicit Node(Part part = Part()) : content_(std::move(part)) {}
  explicit Node(std::vector<Child> children) : content_(Branch(std::move(children))) {}

  std::uint64_t size() const {
    return std::visit([](const auto& content) { return content.size(); }, content_);
  }
  std::size_t memory_usage() const {
    return std::visit([](const auto& content) { return content.memory_usage(); }, content_);
  }

  /// The only part that could hold `id`.
  const Part& part_for(std::uint64_t id) const;
  /// Visits, in order, the parts that could hold ids from `first` to `last`.
  void for_each_part(FunctionRef<void(const Part&)> visit, std::uint64_t first = 0,
                     std::uint64_t last = UINT64_MAX) const;
  /// Visits `count` ids from rank `first` on. The ranks must exist.
  void for_each_id(FunctionRef<void(std::uint64_t)> visit, std::uint64_t first,
                   std::uint64_t count) const;

  /// Applies `change` to the part where `id` belongs, which is made if there is none.
  static void edit(Tree& root, std::uint64_t id, Change change);

 private:
  class Branch {
   public:
    explicit Branch(std::vector<Child> children);

    std::uint64_t size() const { return size_; }
    std::size_t memory_usage() const { return bytes_; }
    const std::vector<Child>& children() const { return children_; }
    std::size_t index_for(std::uint64_t id) const;
    std::optional<Child> edit(std::uint64_t id, std::uint64_t last, Change change);

   private:
    Child split();

    std::vector<Child> children_;
    std::uint64_t size_ = 0;
    std::size_t bytes_ = 0;
  };

  /// This node covers ids up to `last`. If it has to split, the upper piece is returned.
  std::optional<Child> edit(std::uint64_t id, std::uint64_t last, Change change);

  std::variant<Part, Branch> content_;
};

/// Makes a tree from parts that come in order.
class TreeBuilder {
 public:
  /// `part` may be empty or oversized.
  void add(Part part);
  Tree finish() &&;

 private:
  std::vector<Child> nodes_;
};

}  // namespace cardis::types::roaring
