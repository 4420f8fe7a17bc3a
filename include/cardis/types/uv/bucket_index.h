#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "cardis/base/copy_on_write.h"
#include "cardis/base/function_ref.h"
#include "cardis/types/uv/bucket.h"

namespace cardis::types::uv {

/// Sums over some buckets.
struct Tally {
  static Tally of(const Bucket& bucket);

  Tally& operator+=(const Tally& other);
  Tally& operator-=(const Tally& other);
  bool operator==(const Tally&) const = default;

  std::size_t buckets = 0;
  /// The buckets that are not exact.
  std::size_t sketches = 0;
  /// Heap bytes, which also measure the work of counting the buckets.
  std::size_t bytes = 0;
};

/// Buckets that do not overlap, in order of time.
///
/// They are listed in pages, and copies of an index share both pages and buckets until one of them
/// makes a change. So copying takes a step for each page, and a change copies at most the pages at
/// its ends and one bucket. Copies may be used on different threads. A change invalidates the
/// pointers that this index has given out.
class BucketIndex {
 public:
  static constexpr std::size_t kPageSize = 512;

  // These return null if there is no such bucket.

  const Bucket* oldest() const;
  const Bucket* newest() const { return newest_ ? &*newest_->bucket : nullptr; }
  /// The newest bucket that starts no later than `instant`.
  const Bucket* at_or_before(Millis instant) const {
    return newest_ && newest_->start <= instant ? newest() : paged_at_or_before(instant);
  }
  /// The oldest bucket that starts later than `instant`.
  const Bucket* after(Millis instant) const;

  // A range stands for the buckets that touch it.

  const Tally& tally() const { return tally_; }
  /// Visits only the buckets in the pages at the ends of the range.
  Tally tally(Interval range) const;
  /// Oldest first.
  void for_each(Interval range, FunctionRef<void(const Bucket&)> visit) const;

  /// `bucket` must overlap no other.
  void insert(Bucket bucket);
  /// Changes the content of the bucket that starts at `start`, which must exist.
  void edit(Millis start, FunctionRef<void(Bucket&)> change);
  /// Moves buckets to a new index. That frees none, so it is quick however many there are.
  BucketIndex extract(Interval range);

 private:
  struct Slot {
    Millis start;
    CopyOnWrite<Bucket> bucket;
  };
  using Slots = std::vector<Slot>;

  /// Never empty.
  struct Page {
    explicit Page(Slots listed);

    /// The slots whose start lies in `wanted`.
    std::span<const Slot> within(Interval wanted) const;
    bool is_within(Interval wanted) const {
      return wanted.contains(first) && wanted.contains(last);
    }
    /// Moves some of the slots, but not all, to a new page.
    Page split_off(std::span<const Slot> part);

    /// The starts of the oldest and the newest bucket.
    Millis first;
    Millis last;
    Tally tally;
    CopyOnWrite<Slots> slots;
  };

  const Bucket* paged_at_or_before(Millis instant) const;
  /// The interval in which the buckets that touch `range` start.
  Interval starts_of(Interval range) const;
  /// The pages that may list a bucket that starts in `starts`.
  std::span<const Page> pages_for(Interval starts) const;
  void insert_in_page(Slot slot);
  /// Moves the last slot of the pages, if there is one, to `newest_`.
  void promote_newest();

  /// Most writes go to this bucket, which is therefore in no page. Absent only if all is empty.
  std::optional<Slot> newest_;
  std::vector<Page> pages_;
  Tally tally_;
};

}  // namespace cardis::types::uv
