#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "cardis/base/function_ref.h"
#include "cardis/types/bucket_directory.h"
#include "cardis/types/object.h"
#include "cardis/types/set/set_bucket.h"

namespace cardis::types {

/// A set of byte strings: a linear hash table of packed buckets. No edit moves more than two
/// buckets' worth of members, whatever the size. Copies of a large set share their buckets, and an
/// edit copies only the page of them that it touches. Views of members last until the next edit.
class Set final : public Object {
 public:
  static constexpr Kind kKind = Kind::kSet;
  using Visit = FunctionRef<void(std::string_view)>;
  using Operands = std::span<const Set* const>;

  /// These return whether the set changed. `member` must not point into this set.
  bool add(const HashedMember& member);
  bool remove(const HashedMember& member);
  /// As add(), for a member known not to be here.
  void add_absent(const HashedMember& member);
  /// Prepares an empty set for `count` members, to spare the splits on the way there.
  void reserve(std::size_t count);

  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  bool contains(const HashedMember& member) const { return bucket_for(member).contains(member); }
  /// Starts loading the memory that looking up `members` will need.
  void prefetch(std::span<const HashedMember> members) const;
  /// Passes each of `members` to `visit`, with its memory on the way. `visit` may edit the set or
  /// replace it with a copy, so it returns the set in which to go on.
  template <class Visitor>
  void look_up(std::span<const std::string_view> members, const Visitor& visit) const {
    if (members.size() != 1) return look_up_many(this, members, visit);
    visit(HashedMember(members[0]));
  }
  void for_each(Visit visit) const;

  /// Visits about `count` members and returns the next cursor. A scan starts and ends at cursor 0,
  /// and visits exactly once each member that is present throughout, however the set changes.
  std::uint64_t scan(std::uint64_t cursor, std::size_t count, Visit visit) const;

  /// Every member is equally likely. The set must not be empty.
  std::string_view random_member() const;
  /// `count` different members, or all of them if there are no more.
  std::vector<std::string_view> sample(std::size_t count) const;

  /// Visits the members common to one or more sets, but no more than `limit`.
  static void intersect(Operands sets, std::size_t limit, Visit visit);
  /// Visits the members of the first set that are in none of the others.
  static void subtract(Operands sets, Visit visit);
  static std::unique_ptr<Set> unite(Operands sets);

  Kind kind() const override { return kKind; }
  std::string_view type_name() const override { return "set"; }
  std::string_view encoding() const override { return "hashtable"; }
  std::size_t memory_usage() const override {
    return sizeof *this + buckets_.memory_usage() + member_bytes_;
  }
  std::unique_ptr<Object> clone() const override { return std::make_unique<Set>(*this); }

 private:
  /// How far ahead a walk over the buckets prefetches.
  static constexpr std::size_t kBucketsAhead = 4;

  const SetBucket& bucket_for(const HashedMember& member) const {
    return buckets_[buckets_.index_of(member.hash)];
  }
  static void look_up_many(const Set* set, std::span<const std::string_view> members,
                           FunctionRef<const Set*(const HashedMember&)> visit);
  void split_one_bucket();
  void merge_one_bucket();
  std::size_t visit_slice(std::uint64_t slice, std::uint64_t slices, Visit visit) const;
  void intersect_bucketwise(const Set& coarser, std::size_t limit, Visit visit) const;
  /// Hands over the members in hashed batches, for as long as `take` returns true.
  void for_each_batch(FunctionRef<bool(std::span<HashedMember>)> take) const;
  /// Moves to the front, and returns, the members whose presence here equals `present`.
  std::span<HashedMember> filter(std::span<HashedMember> members, bool present) const;

  BucketDirectory<SetBucket> buckets_;
  std::size_t size_ = 0;
  std::size_t member_bytes_ = 0;
  std::size_t fullest_bucket_ = 0;  // an upper bound
};

}  // namespace cardis::types
