#include "persistence/saver.h"

#include <algorithm>
#include <system_error>
#include <vector>

#include "cardis/base/log.h"
#include "cardis/persistence/snapshots.h"
#include "persistence/replaced_data.h"
#include "persistence/stream_fields.h"

namespace cardis::persistence {

using journal::LogFile;
using journal::Manifest;

std::uint64_t write_snapshot_file(engine::Instance& instance, File& file, const InstantHooks& hooks,
                                  FunctionRef<void()> between_writes) {
  // The disk works while the rest is encoded, and no sync of the log waits behind a huge backlog.
  constexpr std::uint64_t kWritebackStep = 4 << 20;
  const std::string second = std::to_string(instance.clock.now() / 1000);
  std::vector<std::pair<std::string_view, std::string>> stream;
  std::vector<rdb::AuxField> fields{{"ctime", second}};
  std::uint64_t size = 0;
  std::uint64_t handed_over = 0;

  const auto start = [&] {
    if (const auto position = hooks.during ? hooks.during() : std::nullopt)
      stream = stream_fields(*position);
    for (const auto& [name, value] : stream) fields.push_back({name, value});
    return std::span<const rdb::AuxField>(fields);
  };
  const auto write = [&](std::string_view bytes) {
    between_writes();
    file.write(size, bytes);
    size += bytes.size();
    if (size - handed_over < kWritebackStep) return;
    // Whole steps only: a write to a page that is on its way to the disk may have to wait.
    const std::uint64_t length = (size - handed_over) / kWritebackStep * kWritebackStep;
    file.start_sync(handed_over, length);
    handed_over += length;
  };
  if (hooks.before) hooks.before();
  write_snapshot(instance.keyspace, {start, write});
  file.sync();
  return size;
}

Saver::Saver(engine::Instance& instance, FileSystem& files)
    : instance_(instance),
      files_(files),
      directory_(files, *instance.config.current()),
      log_(directory_.log()) {
  const Recovered recovered = recover(instance_, directory_);
  snapshot_ = recovered.snapshot;
  if (recovered.skipped.empty()) loaded_position_ = recovered.stream;
  log::notice("{}", describe(recovered, instance_, directory_));
  keep_originals(recovered);
  tidy();
  discard(recovered.torn_tails);

  if (!instance_.config.current()->appendonly) return;
  if (recovered.source == Recovered::Source::kLog && recovered.skipped.empty()) {
    resume_log();
  } else {
    rewrite();
  }
}

void Saver::keep_originals(const Recovered& recovered) {
  if (!recovered.skipped.empty()) {
    const bool from_log = recovered.source == Recovered::Source::kLog;
    const std::string kept = from_log ? directory_.keep_log() : directory_.keep_snapshot();
    for (const auto& [what, count] : recovered.skipped) {
      log::warning("Skipped as unsupported: {} ({}). The original is kept in {}", what, count,
                   kept);
    }
  }
  if (recovered.snapshot_in_doubt) {
    log::warning("{} was passed over for the log, and may hold other data. It is kept in {}",
                 directory_.snapshot_path(), directory_.keep_snapshot());
  }
}

void Saver::discard(std::vector<Loaded::TornTail> torn_tails) {
  for (const auto& [path, offset, length] : torn_tails) {
    log::warning("Dropped a torn tail, which a crash left unfinished: {} bytes at offset {} of {}",
                 length, offset, path);
  }
  tail_ = std::make_shared<DiscardedTail>(files_, log_, std::move(torn_tails));
  try {
    tail_->set_aside();
  } catch (const std::system_error& error) {
    log::warning("Nothing can be written until the torn tail has been kept: {}", error.what());
  }
}

void Saver::note_replacement(std::uint64_t memory) {
  replaced_memory_ = std::max(replaced_memory_, memory);
}

void Saver::keep_what_would_be_lost() {
  tail_->set_aside();
  if (replaced_memory_ == 0) return;
  if (const auto kept = keep_replaced_data(directory_, replaced_memory_)) {
    log::warning(
        "The data that the full sync replaced is kept in {}. To get it back, start a server in a "
        "copy of that directory. To free the room, delete it",
        *kept);
  }
  replaced_memory_ = 0;
}

void Saver::resume_log() {
  // Only the last increment is guarded, and these logs are about to get another.
  if (log_.manifest()->foreign || log_.manifest()->increments.empty()) tail_->set_aside();
  // The last process may have died before it synced, and new writes must not get ahead of its own.
  for (const Manifest::Part& part : log_.manifest()->parts()) {
    if (!part.name.ends_with(".rdb")) files_.open(log_.path_of(part))->sync();
  }
  log_.gather();
  files_.sync_directory(log_.path());

  // A restart on a full disk must be able to serve reads, so nothing is written without need.
  Manifest manifest = *log_.manifest();
  const auto& covers = manifest.covers;
  if (manifest.foreign || manifest.replaced_by ||
      (snapshot_ && std::ranges::find(covers, *snapshot_) == covers.end())) {
    manifest.covers.assign(snapshot_ ? 1 : 0, snapshot_.value_or(0));
    manifest.replaced_by.reset();
    manifest.saved.reset();
    if (!manifest.synced) manifest.synced = Manifest::Extent();
    log_.amend(manifest);
  }
  if (manifest.increments.empty()) add_increment();

  const std::vector<Manifest::Part>& increments = log_.manifest()->increments;
  std::uint64_t previous_size = 0;
  std::uint64_t size = 0;
  for (const Manifest::Part& part : increments) {
    if (size > 0) previous_size = size;
    size = tail_->size_without(log_.path_of(part));
  }
  const auto increment = std::make_shared<LogFile>(
      tail_->open_guarded(log_.path_of(increments.back())), size, previous_size);
  instance_.journal.switch_file(increment);
  instance_.journal.retry();
  track(increment, increments.back());
}

std::uint64_t Saver::write_file(const std::string& path, const InstantHooks& hooks) {
  return write_snapshot_file(instance_, *files_.create(path), hooks, [&] {
    if (interrupted) throw Interrupted();
  });
}

void Saver::save(const InstantHooks& hooks) {
  directory_.claim_snapshot();
  keep_what_would_be_lost();
  const std::string path = directory_.snapshot_path();
  const std::string unfinished = directory_.unfinished_snapshot_path();
  try {
    std::uint64_t logged_at_instant = 0;
    const auto during = [&] {
      if (increment_) logged_at_instant = increment_->size();
      return hooks.during ? hooks.during() : std::nullopt;
    };
    write_file(unfinished, {hooks.before, during});
    if (const auto present = directory_.fingerprint(path); present && present != snapshot_) {
      log::warning("{} was put there while the server ran. It is kept in {}", path,
                   directory_.keep_snapshot());
    }
    const std::optional<std::uint64_t> fingerprint = directory_.fingerprint(unfinished);
    if (log_.manifest()) record_snapshot(fingerprint.value_or(0), logged_at_instant);
    files_.rename(unfinished, path);
    snapshot_ = fingerprint;
    files_.sync_directory(directory_.path());
    if (log_.manifest()) increment_ ? forget_previous_snapshot() : log_.dissolve();
  } catch (...) {
    tidy();
    throw;
  }
}

/// Tells the manifest of a snapshot before it is put in place, so that a restart knows which of the
/// two to load.
void Saver::record_snapshot(std::uint64_t fingerprint, std::uint64_t logged_at_instant) {
  log_.gather();
  Manifest manifest = *log_.manifest();
  if (manifest.replaced_by && manifest.replaced_by == snapshot_) {
    // An earlier save replaced this log, and then failed to remove it.
    files_.sync_directory(directory_.path());
    return log_.dissolve();
  }
  manifest.covers.assign(snapshot_ ? 1 : 0, snapshot_.value_or(0));
  if (increment_) {
    // If the log may have lost acknowledged writes, a restart must compare it with the snapshot.
    if (!sync_log(manifest)) return;
    manifest.covers.push_back(fingerprint);
    manifest.saved = {increment_part_.sequence, logged_at_instant};
  } else {
    manifest.replaced_by = fingerprint;
    manifest.saved.reset();
  }
  log_.amend(manifest);
}

/// Notes in `manifest` how much of the log is on the disk, unless the sync fails.
bool Saver::sync_log(Manifest& manifest) {
  instance_.journal.retry();
  if (!instance_.journal.sync()) return false;
  manifest.synced = {increment_part_.sequence, increment_->synced()};
  manifest.stream.reset();
  return true;
}

void Saver::record_stop(const std::optional<journal::StreamPosition>& stream) noexcept {
  if (!increment_) return;
  try {
    Manifest manifest = *log_.manifest();
    if (!sync_log(manifest)) return;
    if (instance_.journal.committed() == instance_.journal.appended()) manifest.stream = stream;
    if (manifest != log_.manifest()) log_.amend(manifest);
  } catch (const std::exception& error) {
    log::warning("The log is whole, but its length could not be recorded: {}", error.what());
  }
}

/// If that one turns up again, someone has put back a backup, and a restart must not pass it over.
void Saver::forget_previous_snapshot() {
  Manifest manifest = *log_.manifest();
  if (manifest.covers.size() < 2) return;
  std::erase_if(manifest.covers, [&](std::uint64_t covered) { return covered != snapshot_; });
  log_.amend(manifest);
}

/// Lists an empty increment for the journal to switch to.
Manifest::Part Saver::add_increment() {
  Manifest manifest = *log_.manifest();
  // One that an earlier attempt listed but never reached will do.
  if (manifest.increments.empty() || manifest.increments.back() == increment_part_) {
    manifest.increments.push_back(log_.next_increment());
  }
  log_.propose(manifest);
  files_.create(log_.path_of(manifest.increments.back()));
  log_.enact();
  return manifest.increments.back();
}

void Saver::rewrite() {
  directory_.claim_log();
  keep_what_would_be_lost();
  const bool continues_log = increment_ != nullptr;
  try {
    log_.gather();
    Manifest next;
    next.increments = {continues_log ? add_increment() : log_.next_increment()};
    next.base = log_.next_base();
    next.synced = Manifest::Extent();
    if (snapshot_) next.covers = {*snapshot_};
    write_base(next, continues_log);
  } catch (...) {
    if (!continues_log) stop_logging();
    tidy();
    throw;
  }
  instance_.journal.rebase();
  tidy();
}

/// If the log continues, its manifest lists the next increment already, so what is written there is
/// safe however this ends.
void Saver::write_base(const Manifest& next, bool continues_log) {
  const Manifest::Part& part = next.increments.back();
  log_.propose(next);
  const auto increment = std::make_shared<LogFile>(files_.create(log_.path_of(part)));
  increment->reserve(1);
  bool switched = false;
  const auto switch_over = [&] {
    instance_.journal.switch_file(increment);
    switched = true;
    return std::nullopt;
  };
  try {
    write_file(log_.path_of(*next.base), {.during = switch_over});
    log_.enact();
  } catch (...) {
    if (switched && continues_log) track(increment, part);
    throw;
  }
  track(increment, part);
}

void Saver::stop_logging() noexcept {
  instance_.journal.switch_file(nullptr);
  instance_.journal.retry();
  instance_.journal.sync();
  instance_.journal.rebase();
  const std::lock_guard lock(mutex_);
  increment_.reset();
}

void Saver::check_log_exists() noexcept {
  if (!increment_) return;
  const auto check = [&](const std::string& path) {
    if (!files_.size(path)) increment_->distrust(path + " was removed");
  };
  try {
    check(log_.manifest_path());
    for (const Manifest::Part& part : log_.manifest()->parts()) check(log_.path_of(part));
  } catch (const std::system_error& error) {
    increment_->distrust(error.what());
  }
}

void Saver::track(std::shared_ptr<LogFile> increment, const Manifest::Part& part) {
  increment_part_ = part;
  {
    const std::lock_guard lock(mutex_);
    increment_.swap(increment);
  }
  LogSize before;
  for (const Manifest::Part& listed : log_.manifest()->parts()) {
    if (listed != part) before.total += files_.size(log_.path_of(listed)).value_or(0);
    if (listed == log_.manifest()->base) before.base = before.total;
  }
  const std::lock_guard lock(mutex_);
  size_before_increment_ = before;
}

std::optional<Saver::LogSize> Saver::log_size() const {
  const std::lock_guard lock(mutex_);
  if (!increment_) return std::nullopt;
  return LogSize{size_before_increment_.base, size_before_increment_.total + increment_->size()};
}

void Saver::tidy() noexcept {
  try {
    directory_.tidy();
  } catch (const std::exception& error) {
    log::warning("Could not remove files that are no longer needed: {}", error.what());
  }
}

}  // namespace cardis::persistence
