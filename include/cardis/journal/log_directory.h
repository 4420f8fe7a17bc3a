#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cardis/base/file_system.h"
#include "cardis/journal/manifest.h"

namespace cardis::journal {

/// A log's files and the manifest that lists them.
///
/// Every change has three steps: propose() the next manifest, create the files that it adds, then
/// enact() it. So after a crash each file in the directory is listed, superseded or proposed, and
/// one that is none of these holds data that the manifest has lost track of.
///
/// Not thread-safe. Disk failures throw std::system_error.
class LogDirectory {
 public:
  /// The log is `<parent>/<directory>/<stem>.*`: Redis's dir, appenddirname and appendfilename.
  LogDirectory(FileSystem& files, std::string parent, const std::string& directory,
               std::string stem);

  /// Whether there are any files of this log.
  bool exists() const;
  /// Reads the manifest, and changes nothing. A lone `<parent>/<stem>`, the log of Redis before
  /// version 7, reads as a manifest with only a base. Throws InvalidInput if it is damaged.
  void read();
  /// Throws InvalidInput if a listed file is missing, or if one that holds data is not listed.
  void verify() const;
  /// What the files' names suggest, for salvage when there is no manifest to trust.
  Manifest guess_manifest() const;

  /// Nothing if there is no log.
  const std::optional<Manifest>& manifest() const { return manifest_; }
  const std::string& path() const { return path_; }
  std::string manifest_path() const { return path_ + "/" + stem_ + ".manifest"; }
  /// Where the last torn tail is kept.
  std::string discarded_path() const { return path_ + "/" + stem_ + ".discarded"; }
  std::string path_of(const Manifest::Part& part) const;

  // Names that follow all those in use.
  Manifest::Part next_base() const;
  Manifest::Part next_increment() const;

  void propose(const Manifest& next);
  /// The proposed files must have been synced. Even if it throws, the change may have been made:
  /// manifest() tells, but a power cut may still undo it.
  void enact();
  /// Proposes and enacts a manifest that adds no file.
  void amend(const Manifest& next);
  /// Moves a lone log into the directory, if there is one.
  void gather();
  /// Removes the whole log, as one step.
  void dissolve();
  /// Removes superseded files, and those of a proposal that was not enacted.
  void tidy();

 private:
  struct Found {
    Manifest::Part part;
    bool is_base;
  };

  std::string lone_path() const { return parent_ + "/" + stem_; }
  std::string proposal_path() const;
  /// The files in the directory that are named like parts of this log, in sequence.
  std::vector<Found> find_parts() const;
  Manifest read_proposal(const std::string& path) const;
  bool is_superseded(const Found& found) const;
  std::uint64_t next_sequence(bool of_base) const;

  FileSystem& files_;
  std::string parent_;
  std::string path_;
  std::string stem_;
  std::optional<Manifest> manifest_;
  Manifest proposed_;
  bool lone_ = false;
};

}  // namespace cardis::journal
