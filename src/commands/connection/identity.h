#pragma once

#include <algorithm>
#include <mutex>
#include <string>
#include <string_view>

#include "cardis/engine/session.h"
#include "commands/family.h"

// How the server and its clients describe themselves to each other.
namespace cardis::commands {

/// The Redis whose replies Cardis gives. Clients choose features by this number.
constexpr std::string_view kRedisVersion = "8.8.0";

constexpr std::string_view kOnlyUser = "default";

/// Returns `text` if it can be a field of CLIENT LIST, and otherwise blames `what`.
inline std::string_view checked_label(std::string_view text,
                                      std::string_view what = "Client names") {
  constexpr std::size_t kLongest = 4096;
  if (text.size() > kLongest) {
    throw CommandError("ERR " + std::string(what) + " cannot be longer than " +
                       std::to_string(kLongest) + " bytes.");
  }
  if (std::ranges::any_of(text, [](char c) { return c < '!' || c > '~'; })) {
    throw CommandError("ERR " + std::string(what) +
                       " cannot contain spaces, newlines or special characters.");
  }
  return text;
}

inline void set_label(Session& session, std::string Session::Labels::* label,
                      std::string_view text) {
  const std::lock_guard lock(session.labels_mutex);
  session.labels.*label = text;
}

}  // namespace cardis::commands
