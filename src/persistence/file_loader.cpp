#include "persistence/file_loader.h"

#include <algorithm>
#include <format>
#include <limits>
#include <ranges>
#include <utility>

#include "cardis/journal/power_cut.h"
#include "cardis/persistence/snapshots.h"
#include "persistence/stream_fields.h"

namespace cardis::persistence {
namespace {

constexpr std::string_view kSkipAdvice =
    "; `--skip-unsupported-types yes` loads the rest and keeps a copy of the original";

/// The paths of those increments after the one at `index` that are not empty.
std::vector<std::string> later_paths(FileSystem& files, const journal::LogDirectory& log,
                                     const journal::Manifest& manifest, std::size_t index) {
  std::vector<std::string> paths;
  for (const auto& part : manifest.increments | std::views::drop(index + 1)) {
    if (files.size(log.path_of(part)).value_or(0) > 0) paths.push_back(log.path_of(part));
  }
  return paths;
}

}  // namespace

rdb::OnUnsupported unsupported_policy(const config::Settings& settings) {
  return settings.skip_unsupported_types ? rdb::OnUnsupported::kSkip : rdb::OnUnsupported::kFail;
}

FileLoader::FileLoader(engine::Instance& instance, FileSystem& files, FaultHandler on_fault)
    : instance_(instance),
      files_(files),
      on_fault_(std::move(on_fault)),
      replayer_(instance, Replayer::Source::kLog) {}

void FileLoader::report(std::string_view cause) const {
  on_fault_(std::format("cannot load {}: {}", path_, cause));
}

Loaded FileLoader::load_snapshot_file(const std::string& path) {
  path_ = path;
  file_ = files_.map(path_);
  found_.stream = read_stream_position(file_->bytes());
  // If the stream is to resume, expired keys must go by its DELs, on both sides alike.
  load(found_.stream ? std::nullopt : std::optional(instance_.clock.now()));
  return std::exchange(found_, {});
}

std::optional<std::size_t> FileLoader::load(std::optional<Millis> now) {
  const auto policy = unsupported_policy(*instance_.config.current());
  try {
    rdb::ReadSummary summary = load_snapshot(file_->bytes(), instance_.keyspace,
                                             {policy, now, file_.get(), &replayer_.skipped()});
    found_.skipped = std::move(summary.skipped);
    return summary.size;
  } catch (const rdb::UnsupportedType& error) {
    report(std::string(error.what()).append(kSkipAdvice));
  } catch (const rdb::ReadError& error) {
    report(error.what());
  }
  return std::nullopt;
}

Loaded FileLoader::replay_log(const journal::LogDirectory& log, const journal::Manifest& manifest,
                              Holes holes) {
  if (manifest.base) replay_base(log.path_of(*manifest.base));
  if (!manifest.increments.empty()) {
    refuse_torn_tail();  // A base is complete before any increment follows it.
    replay_increments(log, manifest, holes);
    const auto& last = manifest.increments.back();
    const journal::Manifest::Extent end{last.sequence, files_.size(log.path_of(last)).value_or(0)};
    if (manifest.synced == end) found_.stream = manifest.stream;
  }
  for (const auto& [name, count] : replayer_.skipped().commands_by_name()) {
    found_.skipped[name + " command"] = count;
  }
  return std::exchange(found_, {});
}

void FileLoader::replay_base(const std::string& path) {
  path_ = path;
  file_ = files_.map(path_);
  const bool has_snapshot = path.ends_with(".rdb") || rdb::starts_with_snapshot(file_->bytes());
  if (const auto start = has_snapshot ? load(std::nullopt) : std::size_t{0}) {
    replay_to_end(journal::LogReader(file_->bytes(), *start));
  }
}

void FileLoader::replay_increments(const journal::LogDirectory& log,
                                   const journal::Manifest& manifest, Holes holes) {
  constexpr auto kEverything = std::numeric_limits<std::uint64_t>::max();
  const auto synced = manifest.synced.value_or(journal::Manifest::Extent());
  std::optional<std::uint64_t> previous_size;
  for (std::size_t i = 0; i < manifest.increments.size(); ++i) {
    const journal::Manifest::Part& part = manifest.increments[i];
    const std::uint64_t promised = part.sequence == synced.sequence ? synced.size : 0;
    const bool is_settled = holes == Holes::kAreDamage || part.sequence < synced.sequence;
    const std::uint64_t end =
        replay_increment(log.path_of(part), previous_size, is_settled ? kEverything : promised);
    if (end < promised) {
      found_.torn_tails.clear();
      report(std::format(
          "it is cut short (at offset {}), and had {} bytes at the last save or clean stop", end,
          promised));
    }

    const std::vector<std::string> later = later_paths(files_, log, manifest, i);
    if (!later.empty() && !is_settled && were_cut_off(later, end)) {
      for (const std::string& path : later) {
        found_.torn_tails.push_back({path, 0, files_.size(path).value_or(0)});
      }
      return;
    }
    // A crash tears only the file being appended to. The next may be listed already, but is empty.
    if (!later.empty()) refuse_torn_tail();
    if (!file_->bytes().empty() || !previous_size) previous_size = file_->bytes().size();
  }
}

/// Whether a power cut, just as a rewrite began, explains why the file that was read last is intact
/// only up to `end` although others follow it.
bool FileLoader::were_cut_off(std::span<const std::string> later, std::uint64_t end) {
  const auto is_unsynced = [&](const std::string& path) {
    return journal::was_never_synced(files_.map(path)->bytes());
  };
  return journal::may_have_outrun(files_.map(later.front())->bytes(), end,
                                  !found_.torn_tails.empty()) &&
         std::ranges::all_of(later, is_unsynced);
}

void FileLoader::refuse_torn_tail() {
  for (const Loaded::TornTail& torn : std::exchange(found_.torn_tails, {})) {
    report(std::format("it is cut short (at offset {})", torn.offset));
  }
}

std::uint64_t FileLoader::replay_increment(const std::string& path,
                                           std::optional<std::uint64_t> previous_size,
                                           std::uint64_t synced) {
  path_ = path;
  file_ = files_.map(path_);
  return replay_to_end(journal::LogReader(file_->bytes(), 0, previous_size, synced));
}

std::uint64_t FileLoader::replay_to_end(journal::LogReader reader) {
  replayer_.select(0);
  replay_commands(reader);
  replayer_.drop_transaction();
  if (reader.offset() < file_->bytes().size()) {
    found_.torn_tails.push_back({path_, reader.offset(), file_->bytes().size() - reader.offset()});
  }
  return reader.offset();
}

void FileLoader::replay_commands(journal::LogReader& reader) {
  while (true) {
    try {
      const auto batch = reader.next();
      if (batch.empty()) return;
      found_.commands += batch.size();
      found_.ends_bare = reader.bare();
      replay_batch(batch);
      file_->done_before(reader.offset());
    } catch (const journal::Damage& damage) {
      report(damage.what());
      replayer_.select(reader.skip_damage().value_or(0) % instance_.keyspace.database_count());
    }
  }
}

void FileLoader::replay_batch(std::span<const resp::Request> batch) {
  for (auto outcome = replayer_.run(batch); !outcome; outcome = replayer_.run(batch)) {
    const auto& [index, cause, skippable] = outcome.error();
    const auto offset = batch[index].wire.data() - file_->bytes().data();
    report(std::format("{} (at offset {}){}", cause, offset, skippable ? kSkipAdvice : ""));
    batch = batch.subspan(index + 1);
  }
}

}  // namespace cardis::persistence
