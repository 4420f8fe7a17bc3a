#include "cardis/types/dictionary/member_list.h"

#include <algorithm>
#include <utility>

namespace cardis::types {

void MemberList::push_back(std::string_view member) {
  open_bytes_ += member;
  open_ends_.push_back(static_cast<End>(open_bytes_.size()));
  if (open_ends_.size() == kBlockSize) close_block();
}

void MemberList::close_block() {
  const std::size_t words = kBlockSize + (open_bytes_.size() + sizeof(End) - 1) / sizeof(End);
  auto block = std::make_shared_for_overwrite<End[]>(words);
  End* const bytes = std::ranges::copy(open_ends_, block.get()).out;
  open_bytes_.copy(reinterpret_cast<char*>(bytes), open_bytes_.size());
  full_blocks_.push_back(std::move(block));
  full_bytes_ += words * sizeof(End);

  open_ends_.clear();
  open_bytes_.clear();
  open_bytes_.shrink_to_fit();
}

}  // namespace cardis::types
