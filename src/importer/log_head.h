#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

namespace cardis::importer {

/// What an access log's line says before its time. Absent parts are empty.
struct LogHead {
  std::string_view host;
  std::string_view user;
  /// The first and the last address of the line. They differ if it logs a proxy's as well.
  std::string_view first_client;
  std::string_view last_client;
};

/// Reads "[prefix] [host] client ident user", where the prefix is whatever syslog, the journal, a
/// container runtime or grep put before the line. The client is found by being an address, not by
/// its place. Only a log without addresses, which holds names or hashes, is read by place.
class LogHeadReader {
 public:
  /// With `first_is_client`, the user has said that no line starts with its host's bare address.
  explicit LogHeadReader(bool first_is_client = false) : first_is_client_(first_is_client) {}

  /// Returns nothing if `text` is not of that form. The result points into `text`.
  std::optional<LogHead> read(std::string_view text);

 private:
  void split(std::string_view text);
  bool is_host(std::string_view word, std::size_t place);

  bool first_is_client_;
  std::vector<std::string_view> words_;
  std::optional<std::size_t> host_place_;  // where an earlier line had a host's name
};

}  // namespace cardis::importer
