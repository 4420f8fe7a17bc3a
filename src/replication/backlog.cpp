#include "replication/backlog.h"

#include <algorithm>
#include <utility>

#include "replication/errors.h"

namespace cardis::replication {

Backlog::Reader::Reader(Backlog& backlog, Offset from) : backlog_(backlog), position_(from) {
  const std::lock_guard lock(backlog_.mutex_);
  if (from < backlog_.start_) {
    failure_ = "its place in the stream has left the backlog";
  } else {
    backlog_.readers_.push_back(this);
  }
}

Backlog::Reader::~Reader() {
  const std::lock_guard lock(backlog_.mutex_);
  std::erase(backlog_.readers_, this);
  backlog_.trim();
}

std::string_view Backlog::Reader::next(std::function<void()> wake) {
  const std::lock_guard lock(backlog_.mutex_);
  backlog_.trim();
  if (!failure_.empty()) throw LinkError(failure_);
  if (position_ >= backlog_.end_) {
    wake_ = std::move(wake);
    return {};
  }

  const Offset distance = position_ - backlog_.first_block_at_;
  const Offset size = std::min(kBlockSize - distance % kBlockSize, backlog_.end_ - position_);
  block_ = backlog_.blocks_[static_cast<std::size_t>(distance / kBlockSize)];
  position_ += size;
  return {block_->bytes + distance % kBlockSize, static_cast<std::size_t>(size)};
}

std::string Backlog::Reader::failure() const {
  const std::lock_guard lock(backlog_.mutex_);
  return failure_;
}

void Backlog::set_limits(std::size_t kept, std::size_t most_unread) {
  const std::lock_guard lock(mutex_);
  kept_ = kept;
  most_unread_ = std::max(kept, most_unread);
  trim();
}

Offset Backlog::start() const {
  const std::lock_guard lock(mutex_);
  return start_;
}

Offset Backlog::end() const {
  const std::lock_guard lock(mutex_);
  return end_;
}

void Backlog::append(std::string_view bytes) {
  const std::lock_guard lock(mutex_);
  store(bytes);
}

void Backlog::restart(Offset offset) {
  const std::lock_guard lock(mutex_);
  close_all("this server's data was replaced");
  blocks_.clear();
  first_block_at_ = start_ = end_ = offset;
}

void Backlog::close_readers(std::string_view reason) {
  const std::lock_guard lock(mutex_);
  close_all(reason);
}

void Backlog::attach(journal::Position position) {
  const std::lock_guard lock(mutex_);
  attached_ = true;
  received_ = position;
}

void Backlog::detach() {
  const std::lock_guard lock(mutex_);
  attached_ = false;
  deferred_.clear();
}

void Backlog::receive(std::string_view records, journal::Position end) noexcept {
  const std::lock_guard lock(mutex_);
  // A failing disk can hold records back until after the attachment that they belong to.
  if (!attached_ || end <= received_) return;
  store(records);
  received_ = end;
  if (!deferred_.empty() && received_ >= fence_) store(std::exchange(deferred_, {}));
}

Offset Backlog::offset_of(journal::Position position) {
  const std::lock_guard lock(mutex_);
  if (!attached_) return end_;
  fence_ = std::max(fence_, position);
  return end_ + static_cast<Offset>(position) - static_cast<Offset>(received_);
}

bool Backlog::interject(std::string_view commands, journal::Position after) {
  const std::lock_guard lock(mutex_);
  if (!attached_) return false;
  fence_ = std::max(fence_, after);
  if (received_ < fence_) {
    // These are pings and messages, which may be lost, so a disk that stays broken costs no more.
    if (deferred_.size() < most_unread_) deferred_ += commands;
    return true;
  }
  store(commands);
  return true;
}

void Backlog::store(std::string_view bytes) {
  while (!bytes.empty()) {
    const Offset used = (end_ - first_block_at_) % kBlockSize;
    if (used == 0) blocks_.push_back(std::make_shared<Block>());
    const std::size_t size =
        bytes.copy(blocks_.back()->bytes + used, static_cast<std::size_t>(kBlockSize - used));
    bytes.remove_prefix(size);
    end_ += static_cast<Offset>(size);
    trim();
  }
  wake_readers();
}

void Backlog::wake_readers() {
  for (Reader* reader : readers_) {
    if (const auto wake = std::exchange(reader->wake_, nullptr)) wake();
  }
}

void Backlog::trim() {
  Offset needed = std::cmp_less(kept_, end_) ? end_ - static_cast<Offset>(kept_) : 0;
  std::erase_if(readers_, [&](Reader* reader) {
    if (std::cmp_greater(end_ - reader->position_, most_unread_)) {
      reader->failure_ = "it fell more than replica-output-limit behind";
      return true;
    }
    needed = std::min(needed, reader->position_);
    return false;
  });
  start_ = std::max(start_, needed);
  for (; first_block_at_ + kBlockSize <= start_; first_block_at_ += kBlockSize) blocks_.pop_front();
}

void Backlog::close_all(std::string_view reason) {
  wake_readers();
  for (Reader* reader : std::exchange(readers_, {})) reader->failure_ = reason;
}

}  // namespace cardis::replication
