#include "persistence/data_directory.h"

#include <format>

#include "cardis/base/crc64.h"
#include "cardis/base/error.h"

namespace cardis::persistence {

DataDirectory::DataDirectory(FileSystem& files, const config::Settings& settings)
    : files_(files),
      path_(settings.dir),
      snapshot_name_(settings.dbfilename),
      log_directory_name_(settings.appenddirname),
      log_stem_(settings.appendfilename),
      log_(files, path_, log_directory_name_, log_stem_) {
  if (settings.appendonly || log_.exists()) {
    log_claim_ = lock(log_directory_name_ + "/" + log_stem_);
  }
  if (!settings.save.empty() || files_.size(snapshot_path())) claim_snapshot();
}

std::unique_ptr<FileLock> DataDirectory::lock(const std::string& name) {
  if (auto claim = files_.lock(path_, name)) return claim;
  throw InvalidInput(std::format(
      "{}/{} is in use by another server; stop that one, or give each a `dir` of its own", path_,
      name));
}

void DataDirectory::claim_snapshot() {
  if (!snapshot_claim_) snapshot_claim_ = lock(snapshot_name_);
}

void DataDirectory::claim_log() {
  if (log_claim_) return;
  auto claim = lock(log_directory_name_ + "/" + log_stem_);
  if (log_.exists()) {
    throw InvalidInput(std::format("{} holds a log that this server never loaded", log_.path()));
  }
  log_claim_ = std::move(claim);
}

std::optional<std::uint64_t> DataDirectory::fingerprint(const std::string& path) {
  if (!files_.size(path)) return std::nullopt;
  const auto file = files_.map(path);
  const std::string_view bytes = file->bytes();
  // Only the stored checksum of the end: a CRC over data followed by its own CRC is a constant.
  const std::string_view end = bytes.substr(bytes.size() - std::min<std::size_t>(bytes.size(), 8));
  return crc64(bytes.substr(0, 4096), crc64(end, bytes.size()));
}

std::string DataDirectory::make_kept_directory(std::uint64_t identity) {
  std::string kept = std::format("{}/kept-{:016x}", path_, identity);
  files_.make_directory(kept);
  files_.sync_directory(path_);
  return kept;
}

void DataDirectory::copy(const std::string& from, const std::string& to) {
  const auto file = files_.create(to);
  file->write(0, files_.map(from)->bytes());
  file->sync();
}

std::string DataDirectory::keep_snapshot() {
  std::string kept = make_kept_directory(fingerprint(snapshot_path()).value_or(0));
  copy(snapshot_path(), kept + "/" + snapshot_name_);
  files_.sync_directory(kept);
  return kept;
}

std::string DataDirectory::keep_log() {
  const journal::Manifest& manifest = *log_.manifest();
  std::uint64_t identity = 0;
  for (const auto& part : manifest.parts()) {
    identity = crc64(part.name, identity ^ fingerprint(log_.path_of(part)).value_or(0));
  }
  std::string kept = make_kept_directory(identity);
  journal::LogDirectory duplicate(files_, kept, log_directory_name_, log_stem_);
  duplicate.propose(manifest);
  for (const auto& part : manifest.parts()) copy(log_.path_of(part), duplicate.path_of(part));
  duplicate.enact();
  return kept;
}

std::uint64_t DataDirectory::size_on_disk() {
  std::uint64_t size = snapshot_claim_ ? files_.size(snapshot_path()).value_or(0) : 0;
  for (const auto& part : log_.manifest().value_or(journal::Manifest()).parts()) {
    size += files_.size(log_.path_of(part)).value_or(0);
  }
  return size;
}

void DataDirectory::link_into(const std::string& path) {
  const auto link = [&](const std::string& from, const std::string& to) {
    if (files_.size(from) && !files_.link(from, to)) copy(from, to);
  };
  files_.make_directory(path);
  files_.sync_directory(path_);
  if (snapshot_claim_) link(snapshot_path(), path + "/" + snapshot_name_);
  if (const auto& manifest = log_.manifest()) {
    journal::LogDirectory duplicate(files_, path, log_directory_name_, log_stem_);
    duplicate.propose(*manifest);
    for (const auto& part : manifest->parts()) link(log_.path_of(part), duplicate.path_of(part));
    duplicate.enact();
  }
}

/// Files with other names are those of another server that shares the directory.
void DataDirectory::remove_copy(const std::string& path) {
  const std::string log_path = path + "/" + log_directory_name_;
  for (const std::string& name : files_.list(log_path)) {
    if (name.starts_with(log_stem_)) files_.remove(std::format("{}/{}", log_path, name));
  }
  files_.remove_directory(log_path);
  files_.remove(path + "/" + snapshot_name_);
  files_.remove_directory(path);
}

void DataDirectory::tidy() {
  if (snapshot_claim_) files_.remove(unfinished_snapshot_path());
  if (log_claim_) log_.tidy();
}

}  // namespace cardis::persistence
