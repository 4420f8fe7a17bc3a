#include "cardis/journal/journal.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <functional>
#include <mutex>
#include <ranges>
#include <system_error>

#include "cardis/base/log.h"
#include "cardis/journal/log_file.h"
#include "journal/mark.h"

namespace cardis::journal {
namespace {

/// Reserved room that admit() never hands out. It takes what nobody asks admission for: marks,
/// expiries, and the records of other threads that were admitted at the same moment.
constexpr std::uint64_t kRoomHeldBack = 32 * 1024;
/// If there is no room for a write of this size, the disk counts as full for all writes.
constexpr std::size_t kOrdinaryWrite = 4096;
constexpr std::size_t kLargestKeptBuffer = 4 << 20;
/// More than this takes milliseconds to write.
constexpr std::size_t kLongWrite = 4 << 20;
constexpr AdaptiveMutex::Patience kLoopPatience{500};

static_assert(Journal::kHeadroom >= Mark::kSize + 32, "a mark and a SELECT must fit");

void append_select(Buffer& out, int db) {
  std::array<char, 9> digits{};
  const char* end = std::to_chars(digits.begin(), digits.end(), db).ptr;
  const std::string_view number(digits.data(), end);
  out.append("*2\r\n$6\r\nSELECT\r\n$");
  out.push_back(static_cast<char>('0' + number.size()));
  out.append("\r\n");
  out.append(number);
  out.append("\r\n");
}

}  // namespace

Position Journal::append(int first_db, int last_db, std::string_view records) {
  const std::lock_guard lock(append_mutex_);
  if (pending_.empty()) {
    pending_.prepare(Mark::kSize + records.size());
    pending_.commit(Mark::kSize);
    pending_db_ = first_db;
  }
  const std::size_t before = pending_.size();
  if (first_db != selected_db_) [[unlikely]] {
    append_select(pending_, first_db);
  }
  pending_.append(records);
  selected_db_ = last_db;
  const Position end = appended_.load(std::memory_order_relaxed) + (pending_.size() - before);
  appended_.store(end, std::memory_order_release);
  return end;
}

Position Journal::append(int first_db, int last_db, Buffer bytes, std::size_t headroom) {
  Buffer select;
  append_select(select, first_db);
  bytes.consume(headroom - select.size() - Mark::kSize);
  std::ranges::copy(select.view(), bytes.data() + Mark::kSize);

  const std::lock_guard lock(append_mutex_);
  if (!pending_.empty()) seal();
  const Position end = appended() + bytes.size() - Mark::kSize;
  sealed_.push_back({.frame = std::move(bytes), .db = first_db, .end = end});
  selected_db_ = last_db;
  appended_.store(end, std::memory_order_release);
  return end;
}

Journal::Batch& Journal::seal() {
  return sealed_.emplace_back(
      Batch{.frame = std::move(pending_), .db = pending_db_, .end = appended()});
}

Journal::Batch& Journal::seal_for_cut() {
  selected_db_ = kNoDatabase;
  recording_ = wants_file_ || wants_feed_;
  return seal();
}

Position Journal::cut() {
  const std::lock_guard lock(append_mutex_);
  return seal_for_cut().end;
}

Position Journal::switch_file(std::shared_ptr<LogFile> file) {
  const std::lock_guard lock(append_mutex_);
  wants_file_ = file != nullptr;
  seal_for_cut().next_file = std::move(file);
  return appended();
}

Position Journal::switch_feed(std::shared_ptr<Feed> feed) {
  const std::lock_guard lock(append_mutex_);
  wants_feed_ = feed != nullptr;
  seal_for_cut().next_feed = std::move(feed);
  return appended();
}

void Journal::commit() noexcept {
  const Position target = appended();
  if (committed() >= target || halted_.load(std::memory_order_relaxed)) return;
  {
    const std::lock_guard lock(commit_mutex_);
    // While this thread waited, another may have written its records too.
    if (committed() >= target || halted_.load(std::memory_order_relaxed)) return;
    drain();
  }
  sync_if_each_commit();
}

bool Journal::start_commit() noexcept {
  if (committed() >= appended() || halted_.load(std::memory_order_relaxed)) return true;
  if (!helped_.load(std::memory_order_relaxed)) {
    commit();
  } else if (sync_each_commit_.load(std::memory_order_relaxed) || has_long_write()) {
    wake_helper();
  } else {
    if (!commit_mutex_.try_lock_for(kLoopPatience)) return false;
    const std::lock_guard lock(commit_mutex_, std::adopt_lock);
    if (committed() < appended() && !halted_.load(std::memory_order_relaxed)) drain();
  }
  return true;
}

bool Journal::has_long_write() const {
  const Position done = committed();
  return appended() - done > kLongWrite;
}

void Journal::notify_beyond(Position position, std::move_only_function<void()> notify) {
  const std::lock_guard lock(waiters_mutex_);
  if (committed() > position) return notify();
  waiters_.emplace_back(position, std::move(notify));
}

void Journal::advance_committed(Position position) {
  if (position <= committed()) return;
  const std::lock_guard lock(waiters_mutex_);
  committed_.store(position, std::memory_order_release);
  std::erase_if(waiters_, [position](auto& waiter) {
    if (waiter.first < position) waiter.second();
    return waiter.first < position;
  });
}

void Journal::set_helped(bool helped) {
  helped_ = helped;
  wake_helper();
}

void Journal::wake_helper() {
  if (!helper_woken_.exchange(true)) helper_alarm_.release();
}

void Journal::await_work(std::chrono::milliseconds longest) {
  if (helper_alarm_.try_acquire_for(longest)) helper_woken_ = false;
}

void Journal::retry() noexcept {
  {
    const std::lock_guard lock(commit_mutex_);
    drain();
    if (!room_failure_.empty()) make_room(kOrdinaryWrite);
  }
  sync_if_each_commit();
}

void Journal::sync_if_each_commit() noexcept {
  if (sync_each_commit_.load(std::memory_order_relaxed) && committed() < appended()) sync();
}

void Journal::collect() {
  const std::lock_guard lock(append_mutex_);
  if (!pending_.empty()) {
    seal();
    pending_.swap(spare_);
  }
  std::ranges::move(sealed_, std::back_inserter(unwritten_));
  sealed_.clear();
}

void Journal::drain() noexcept {
  collect();
  auto batch = unwritten_.begin();
  try {
    for (; batch != unwritten_.end(); ++batch) deliver(*batch);
    write_failure_.clear();
  } catch (const std::system_error& error) {
    write_failure_ = error.what();
  }
  unwritten_.erase(unwritten_.begin(), batch);

  const bool awaits_sync = sync_each_commit_ && (file_ || !retired_.empty());
  if (!awaits_sync) advance_committed(written_);
  publish();
}

/// Each step leaves the batch fit to be delivered again if the next one throws.
void Journal::deliver(Batch& batch) {
  if (!batch.frame.empty()) {
    if (file_) file_->append(batch.frame, batch.db);
    if (feed_) feed_->receive(batch.frame.view().substr(Mark::kSize), batch.end);
    written_ = batch.end;
    batch.frame.clear();
    batch.frame.release_above(kLargestKeptBuffer);
    spare_.swap(batch.frame);
  }
  if (batch.next_feed) feed_ = *batch.next_feed;
  if (batch.next_file) {
    const std::shared_ptr<LogFile>& next = *batch.next_file;
    if (next && file_) next->follow(*file_);
    if (next) next->begin();
    if (file_) retired_.push_back(std::move(file_));
    file_ = next;
  }
}

bool Journal::admit_slowly(std::size_t bytes) {
  if (bytes >= refuse_from_.load(std::memory_order_relaxed)) return false;
  const std::lock_guard lock(commit_mutex_);
  return bytes < refuse_from_.load(std::memory_order_relaxed) && make_room(bytes);
}

std::optional<bool> Journal::try_admit(std::size_t bytes) {
  if (bytes >= refuse_from_.load(std::memory_order_relaxed)) return false;
  if (!commit_mutex_.try_lock_for(has_long_write() ? AdaptiveMutex::Patience() : kLoopPatience)) {
    return std::nullopt;
  }
  const std::lock_guard lock(commit_mutex_, std::adopt_lock);
  return bytes < refuse_from_.load(std::memory_order_relaxed) && make_room(bytes);
}

bool Journal::make_room(std::size_t bytes) {
  try {
    if (file_) file_->reserve(appended() - written_ + bytes + kRoomHeldBack);
    room_failure_.clear();
    no_room_from_ = kUnlimited;
  } catch (const std::system_error& error) {
    room_failure_ = error.what();
    no_room_from_ = bytes > kOrdinaryWrite ? bytes : 0;
  }
  publish();
  return room_failure_.empty();
}

std::string Journal::file_failure() const {
  for (const auto& file : retired_) {
    if (!file->trusted()) return file->failure();
  }
  return file_ && !file_->trusted() ? file_->failure() : std::string();
}

/// Derives what other threads read without the commit mutex.
void Journal::publish() {
  std::string failure = write_failure_.empty() ? file_failure() : write_failure_;
  const bool halted = !write_failure_.empty() || (!failure.empty() && sync_each_commit_);
  if (halted != halted_.load(std::memory_order_relaxed)) halted_ = halted;
  const std::size_t refuse_from = failure.empty() && hold_error_.empty() ? no_room_from_ : 0;
  if (failure.empty()) failure = room_failure_;

  if (failure != failure_) [[unlikely]] {
    if (failure_.empty()) log::warning("Refusing writes: {}", failure);
    if (failure.empty()) log::notice("The log is writable again");
    const std::lock_guard lock(failure_mutex_);
    failure_ = std::move(failure);
  }
  if (refuse_from != refuse_from_.load(std::memory_order_relaxed)) refuse_from_ = refuse_from;

  Position limit = kUnlimited;
  if (file_) limit = written_ + file_->room() - std::min(file_->room(), kRoomHeldBack);
  admit_limit_.store(refuse_from == 0 ? 0 : limit, std::memory_order_relaxed);
}

std::string Journal::failure() const {
  const std::lock_guard lock(failure_mutex_);
  return failure_;
}

std::string Journal::refusal() const {
  const std::lock_guard lock(failure_mutex_);
  return hold_error_.empty() ? "MISCONF Errors writing to the AOF file: " + failure_ : hold_error_;
}

void Journal::hold_writes(std::string error) {
  const std::lock_guard lock(commit_mutex_);
  {
    const std::lock_guard failure_lock(failure_mutex_);
    hold_error_ = std::move(error);
  }
  publish();
}

bool Journal::has_retired_files() const {
  const std::lock_guard lock(commit_mutex_);
  return !retired_.empty();
}

bool Journal::sync() noexcept {
  std::unique_lock lock(commit_mutex_);
  const std::vector<std::shared_ptr<LogFile>> retired = retired_;
  const std::shared_ptr<LogFile> current = file_;
  const Position written = written_;
  lock.unlock();

  // A later file must not reach the disk ahead of an earlier one, or a power cut leaves a gap.
  const auto unsynced = std::ranges::find_if_not(retired, [](const auto& file) {
    file->finish();
    return file->sync();
  });
  const bool synced = unsynced == retired.end() && (!current || current->sync());

  lock.lock();
  if (synced) advance_committed(written);
  std::for_each(retired.begin(), unsynced, [&](const auto& file) { std::erase(retired_, file); });
  publish();
  lock.unlock();  // Closing a removed file frees its blocks, which is slow.
  return synced;
}

bool Journal::needs_rewrite() const {
  const std::lock_guard lock(commit_mutex_);
  return !file_failure().empty();
}

void Journal::rebase() noexcept {
  std::vector<std::shared_ptr<LogFile>> superseded;  // Closed after unlocking.
  std::unique_lock lock(commit_mutex_);
  collect();
  superseded.swap(retired_);
  // Records still waiting for an earlier file are in the snapshot, so they go only to the feed.
  const auto switches = [](const Batch& batch) { return batch.next_file.has_value(); };
  auto last = std::ranges::find_if(unwritten_ | std::views::reverse, switches);
  if (last != unwritten_.rend()) {
    superseded.push_back(std::move(file_));
    for (++last; last != unwritten_.rend(); ++last) last->next_file.reset();
  }
  drain();
  lock.unlock();
  sync_if_each_commit();
}

}  // namespace cardis::journal
