#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace cardis::importer {

/// Which number comes first in a date such as 03/04/2026.
enum class DateOrder { kUnknown, kDayFirst, kMonthFirst };

/// Which address is the visitor's, on a log line that holds a proxy's as well.
enum class ClientChoice { kUnknown, kFirst, kLast };

/// What a quote at the start of a table's field means.
enum class Quotes {
  kUnknown,  ///< As in CSV, unless it seems to be a stray one.
  kCsv,      ///< It encloses the field, however many lines that takes.
  kNone,     ///< It is text.
};

struct TableOptions {
  std::vector<std::string> header;  ///< The column names of a table that has no header row.
  std::optional<char> separator;
  Quotes quotes = Quotes::kUnknown;
};

struct ServerOptions {
  std::string host = "127.0.0.1";
  std::uint16_t port = 6379;
  int database = 0;
  std::string user;
  std::string password;
};

/// Settings of UV counters, spelt as UV.CREATE takes them. An empty one is left to the server.
struct CounterOptions {
  std::string bucket;
  std::string zone;
  std::string retention;
  std::string precision;
  bool exact = false;
};

struct Options {
  std::vector<std::string> files;  ///< "-" is standard input.
  std::string key;                 ///< A pattern with column names in braces.
  std::vector<std::string> id_columns;
  std::string time_column = "time";
  TableOptions table;
  ClientChoice client = ClientChoice::kUnknown;
  DateOrder date_order = DateOrder::kUnknown;
  bool plain_sketches = false;  ///< PFADD rather than UV.ADD.
  std::size_t bad_rows_shown = 20;
  CounterOptions counter;
  ServerOptions server;
};

/// Reads the command line, and the password from the environment. Returns nothing after printing
/// the help or version that was asked for. Throws InvalidInput.
std::optional<Options> parse_options(int argc, const char* const* argv);

}  // namespace cardis::importer
