#include "cardis/journal/log_directory.h"

#include <algorithm>
#include <format>
#include <tuple>

#include "cardis/base/error.h"
#include "cardis/base/text.h"

namespace cardis::journal {

LogDirectory::LogDirectory(FileSystem& files, std::string parent, const std::string& directory,
                           std::string stem)
    : files_(files),
      parent_(std::move(parent)),
      path_(parent_ + "/" + directory),
      stem_(std::move(stem)) {}

std::string LogDirectory::path_of(const Manifest::Part& part) const {
  return lone_ && part.name == stem_ ? lone_path() : path_ + "/" + part.name;
}

/// A first manifest is proposed under a name of its own. Otherwise a proposal left by a crash would
/// make a log that later lost its manifest look like one that was never finished.
std::string LogDirectory::proposal_path() const {
  return manifest_path() + (manifest_ ? ".next" : ".first");
}

std::vector<LogDirectory::Found> LogDirectory::find_parts() const {
  std::vector<Found> found;
  for (const std::string& name : files_.list(path_)) {
    if (name == stem_) found.push_back({{name, 0}, true});
    if (!name.starts_with(stem_ + ".")) continue;
    const std::string_view rest = std::string_view(name).substr(stem_.size() + 1);
    const std::size_t dot = std::min(rest.find('.'), rest.size());
    const auto sequence = parse_integer<std::uint64_t>(rest.substr(0, dot));
    const std::string_view kind = rest.substr(dot);
    const bool is_base = kind == ".base.rdb" || kind == ".base.aof";
    if (sequence && (is_base || kind == ".incr.aof")) found.push_back({{name, *sequence}, is_base});
  }
  std::ranges::sort(found, [](const Found& a, const Found& b) {
    return std::tie(a.part.sequence, a.part.name) < std::tie(b.part.sequence, b.part.name);
  });
  return found;
}

bool LogDirectory::exists() const {
  return files_.size(manifest_path()) || files_.size(lone_path()).value_or(0) > 0 ||
         !find_parts().empty();
}

void LogDirectory::read() {
  manifest_.reset();
  lone_ = files_.size(lone_path()).value_or(0) > 0 && !files_.size(path_ + "/" + stem_);
  if (files_.size(manifest_path())) {
    try {
      manifest_ = Manifest::parse(files_.map(manifest_path())->bytes());
    } catch (const InvalidInput& error) {
      throw InvalidInput(std::format("{} is damaged: {}", manifest_path(), error.what()));
    }
  } else if (lone_) {
    manifest_ = Manifest{.base = Manifest::Part{stem_, 1}, .foreign = true};
  }
}

Manifest LogDirectory::read_proposal(const std::string& path) const {
  if (!files_.size(path)) return {};
  try {
    return Manifest::parse(files_.map(path)->bytes());
  } catch (const InvalidInput&) {
    return {};  // It was torn, so none of its files had been created.
  }
}

bool LogDirectory::is_superseded(const Found& found) const {
  if (!manifest_ || !manifest_->base) return false;
  if (found.is_base) return found.part.sequence < manifest_->base->sequence;
  return !manifest_->increments.empty() && found.part.sequence < manifest_->increments[0].sequence;
}

void LogDirectory::verify() const {
  const Manifest listed = manifest_.value_or(Manifest());
  for (const Manifest::Part& part : listed.parts()) {
    if (files_.size(path_of(part))) continue;
    throw InvalidInput(
        std::format("{} lists {}, which is missing", manifest_path(), quote(part.name)));
  }
  if (files_.size(lone_path()).value_or(0) > 0 && !(lone_ && listed.lists(stem_))) {
    throw InvalidInput(
        std::format("there are two logs, {} and {}; move one of them away", lone_path(), path_));
  }
  const Manifest proposal = read_proposal(proposal_path());
  for (const Found& found : find_parts()) {
    const std::string& name = found.part.name;
    if (listed.lists(name) || proposal.lists(name) || is_superseded(found)) continue;
    if (files_.size(path_of(found.part)) == 0U) continue;
    throw InvalidInput(std::format("{} holds data, but {} {}", path_of(found.part), manifest_path(),
                                   manifest_ ? "does not list it" : "is missing"));
  }
}

Manifest LogDirectory::guess_manifest() const {
  // A base that a crash left unfinished is newer than the one that counts.
  const Manifest unfinished = read_proposal(manifest_path() + ".next");
  Manifest guess{.foreign = true};
  for (const Found& found : find_parts()) {
    if (!found.is_base) {
      guess.increments.push_back(found.part);
    } else if (!guess.base || !unfinished.lists(found.part.name)) {
      guess.base = found.part;
    }
  }
  return guess;
}

std::uint64_t LogDirectory::next_sequence(bool of_base) const {
  std::uint64_t last = 0;
  if (manifest_ && of_base && manifest_->base) last = manifest_->base->sequence;
  if (manifest_ && !of_base && !manifest_->increments.empty()) {
    last = manifest_->increments.back().sequence;
  }
  for (const Found& found : find_parts()) {
    if (found.is_base == of_base) last = std::max(last, found.part.sequence);
  }
  return last + 1;
}

Manifest::Part LogDirectory::next_base() const {
  const std::uint64_t sequence = next_sequence(true);
  return {std::format("{}.{}.base.rdb", stem_, sequence), sequence};
}

Manifest::Part LogDirectory::next_increment() const {
  const std::uint64_t sequence = next_sequence(false);
  return {std::format("{}.{}.incr.aof", stem_, sequence), sequence};
}

void LogDirectory::propose(const Manifest& next) {
  if (lone_ || !files_.size(manifest_path())) {
    files_.make_directory(path_);
    files_.sync_directory(parent_);
  }
  tidy();
  const auto file = files_.create(proposal_path());
  file->write(0, next.text());
  file->sync();
  files_.sync_directory(path_);
  proposed_ = next;
  proposed_.foreign = false;
}

void LogDirectory::enact() {
  files_.sync_directory(path_);
  files_.rename(proposal_path(), manifest_path());
  manifest_ = proposed_;
  files_.sync_directory(path_);
}

void LogDirectory::amend(const Manifest& next) {
  propose(next);
  enact();
}

void LogDirectory::gather() {
  if (!lone_) return;
  amend(*manifest_);
  files_.rename(lone_path(), path_ + "/" + stem_);
  lone_ = false;
  files_.sync_directory(path_);
  files_.sync_directory(parent_);
}

void LogDirectory::dissolve() {
  tidy();
  files_.rename(manifest_path(), manifest_path() + ".first");
  manifest_.reset();
  tidy();
}

void LogDirectory::tidy() {
  const Manifest proposal = read_proposal(proposal_path());
  std::vector<std::string> unwanted;
  for (const Found& found : find_parts()) {
    if (manifest_ && manifest_->lists(found.part.name)) continue;
    if (proposal.lists(found.part.name) || is_superseded(found)) {
      unwanted.push_back(path_of(found.part));
    }
  }
  // The manifest that does without these files must be safe first, and the proposal that explains
  // them must outlast them.
  if (!unwanted.empty()) files_.sync_directory(path_);
  for (const std::string& path : unwanted) files_.remove(path);
  if (!files_.size(proposal_path())) return;
  files_.sync_directory(path_);
  files_.remove(proposal_path());
}

}  // namespace cardis::journal
