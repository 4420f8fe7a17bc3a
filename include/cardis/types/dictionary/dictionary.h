#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "cardis/types/bucket_directory.h"
#include "cardis/types/dictionary/member_list.h"
#include "cardis/types/object.h"

namespace cardis::types {

/// Numbers strings from 0 in the order they are first seen, so that bitmaps can stand for sets of
/// them. Nothing is ever removed, so a string keeps its id. Growth never pauses to rehash, and
/// copies of a large dictionary share nearly all their memory.
class Dictionary final : public Object {
 public:
  static constexpr Kind kKind = Kind::kDictionary;
  static constexpr std::size_t kMaxMemberBytes = 65'536;
  static constexpr std::size_t kMaxSize = std::size_t{1} << 32;
  using Id = std::uint32_t;

  /// Throws InvalidInput if `member` is too long.
  static void check_member(std::string_view member);
  /// Throws InvalidInput unless `count` more members would fit.
  void check_room(std::size_t count) const;

  /// The member's id, which is assigned if it has none. Makes both checks above.
  Id assign(std::string_view member);
  std::optional<Id> find(std::string_view member) const;
  /// Starts loading the memory that looking up a few members will need.
  void prefetch(std::span<const std::string_view> members) const;
  /// `id` must be below size(). The view lasts until the next assign().
  std::string_view member(Id id) const { return members_[id]; }
  std::size_t size() const { return members_.size(); }

  Kind kind() const override { return kKind; }
  std::string_view type_name() const override { return "dictionary"; }
  std::string_view encoding() const override { return "hashtable"; }
  std::size_t memory_usage() const override;
  std::unique_ptr<Object> clone() const override { return std::make_unique<Dictionary>(*this); }

 private:
  struct Slot {
    std::uint32_t hash;
    Id id;
  };
  using Bucket = std::vector<Slot>;

  std::optional<Id> find(std::string_view wanted, std::uint32_t hash) const;
  void index(Slot slot);
  void split_one_bucket();

  MemberList members_;
  BucketDirectory<Bucket> buckets_;
};

}  // namespace cardis::types
