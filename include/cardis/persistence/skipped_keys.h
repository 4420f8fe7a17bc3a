#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "cardis/engine/call.h"

namespace cardis::persistence {

/// Modules name their commands with a dot, and Cardis does the same for those of its own types.
inline bool is_module_command(std::string_view name) { return name.contains('.'); }

/// A command's name, as messages show it.
std::string quote_command(std::string_view name);

/// Applies a primary's stream or a log without the keys of types that Cardis lacks, and keeps every
/// other key right.
///
/// It rests on two facts. Only commands that succeeded are sent or logged, so a key that one of
/// them needs, and that is missing here, was left out. And most commands fail on a key of another
/// type, so they either touch left-out keys only or none. The rest are handled one by one, and a
/// command that is not known to be of either sort is refused.
class SkippedKeys {
 public:
  using Words = std::vector<std::string_view>;

  bool any() const { return keys_ + commands_ > 0; }
  std::uint64_t keys() const { return keys_; }
  std::uint64_t commands() const { return commands_; }
  /// How often each command was skipped, by quote_command().
  const std::map<std::string, std::size_t>& commands_by_name() const { return by_name_; }

  /// A key of the snapshot was left out.
  void note_key(int db, std::string_view key);

  /// What to run in place of a command that Cardis lacks: no words to skip it, or else a DEL of the
  /// key that it overwrites. Unset if the command may do more than that.
  static std::optional<Words> stand_in_for(resp::Args unknown);
  void note_command(std::string_view name);

  /// A command without its condition that the keys exist, if it has one. They did when it first
  /// ran.
  static std::optional<Words> without_condition(const engine::Command& command, resp::Args args);

  /// Runs a command that Cardis has, allowing for keys that are left out. Throws as a handler does.
  void run(engine::Call& call);

 private:
  void restore(engine::Call& call);
  bool transfer(engine::Call& call);
  void check_and_track(engine::Call& call);

  bool is_marked(int db, std::string_view key) const;
  void mark(int db, std::string_view key);

  std::uint64_t keys_ = 0;
  std::uint64_t commands_ = 0;
  std::map<std::string, std::size_t> by_name_;
  /// By database, the hashed names of left-out keys that may have a deadline or a module's type:
  /// all that a later command could inherit. Some may be gone, since emptying a key sends no DEL.
  std::map<int, std::unordered_set<std::uint64_t>> marks_;
};

}  // namespace cardis::persistence
