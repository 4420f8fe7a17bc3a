#include "persistence/file_loader.h"

#include <algorithm>
#include <format>
#include <utility>

#include "cardis/persistence/snapshots.h"

namespace cardis::persistence {
namespace {

constexpr std::string_view kSkipAdvice =
    "; `--skip-unsupported-types yes` loads the rest and keeps a copy of the original";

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
  load(instance_.clock.now());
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

Loaded FileLoader::replay_log(const journal::LogDirectory& log, const journal::Manifest& manifest) {
  std::optional<std::uint64_t> previous_size;
  for (const journal::Manifest::Part& part : manifest.parts()) {
    const bool is_base = part == manifest.base;
    const std::uint64_t size = files_.size(log.path_of(part)).value_or(0);
    // A crash tears only the file being appended to. The next may be listed already, but is empty.
    if (found_.torn_tail && (size > 0 || (manifest.base && part == manifest.increments[0]))) {
      report(std::format("it is cut short (at offset {})", found_.torn_tail->offset));
      found_.torn_tail.reset();
    }
    if (size == 0 && !part.name.ends_with(".rdb")) {
      if (!is_base) previous_size = previous_size.value_or(0);
      continue;
    }
    path_ = log.path_of(part);
    replay_file(is_base, part.name.ends_with(".rdb"), previous_size);
    if (!is_base) previous_size = size;
  }
  for (const auto& [name, count] : replayer_.skipped().commands_by_name()) {
    found_.skipped[name + " command"] = count;
  }
  return std::exchange(found_, {});
}

void FileLoader::replay_file(bool is_base, bool is_snapshot,
                             std::optional<std::uint64_t> previous_size) {
  file_ = files_.map(path_);
  std::optional<std::size_t> start = 0;
  if (is_base && (is_snapshot || rdb::starts_with_snapshot(file_->bytes()))) {
    start = load(std::nullopt);
    if (!start) return;
  }

  journal::LogReader reader(file_->bytes(), *start, previous_size);
  replayer_.select(0);
  replay_commands(reader);
  replayer_.drop_transaction();
  if (reader.offset() < file_->bytes().size()) {
    found_.torn_tail = {path_, reader.offset(), file_->bytes().size() - reader.offset()};
  }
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
