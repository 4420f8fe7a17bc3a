#include "cardis/importer/options.h"

#include <unistd.h>
#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <cstdlib>
#include <map>

#include "cardis/base/error.h"

namespace cardis::importer {
namespace {

constexpr const char* kHelpFooter = R"(Examples:
  cardis-import --key 'uv:{page}' --id user_id --time ts visits.csv.gz
  cardis-import --key site --id ip,agent access.log access.log.2.gz
  cardis-import --pf --key 'uv:{page}:{date}' --id user.id --time ts events.jsonl

The password is taken from CARDIS_PASSWORD, or else from REDISCLI_AUTH.
Exit status: 0 if every row was imported, 1 if some were bad, 2 if the import stopped.
On SIGINT, SIGTERM or SIGHUP it sends what it has read; the status is 128 plus the signal's number.)";

/// An option whose value is one of a few words.
template <class Value>
void add_choice(CLI::App& app, const char* flag, Value& target,
                const std::map<std::string, Value>& choices, const char* help) {
  app.add_option_function<std::string>(
         flag, [&target, choices](const std::string& word) { target = choices.at(word); }, help)
      ->check(CLI::IsMember(choices));
}

void declare_row_options(CLI::App& app, Options& options) {
  app.add_option("files", options.files,
                 "CSV, TSV, JSON Lines or access logs, plain or gzip (default: standard input)");
  app.add_option("--key", options.key, "Key name, with {column}, {date}, {hour} or {month} in it")
      ->required();
  app.add_option("--id", options.id_columns, "Columns that identify a visitor, joined by commas")
      ->required()
      ->delimiter(',')
      ->allow_extra_args(false);
  app.add_option("--time", options.time_column, "Column with the time of the visit")
      ->capture_default_str();
  app.add_option("--show-bad", options.bad_rows_shown, "How many bad rows to describe")
      ->capture_default_str();
}

void declare_layout_options(CLI::App& app, Options& options) {
  app.option_defaults()->group("When the file does not say");
  app.add_option("--columns", options.table.header,
                 "Column names of a table that has no header row")
      ->delimiter(',')
      ->allow_extra_args(false);
  add_choice(app, "--separator", options.table.separator,
             {{"comma", ','}, {"semicolon", ';'}, {"tab", '\t'}, {"bar", '|'}},
             "What separates a table's fields");
  add_choice(app, "--quotes", options.table.quotes,
             {{"csv", Quotes::kCsv}, {"none", Quotes::kNone}},
             "Whether quotes enclose a table's fields, or are plain text");
  add_choice(app, "--date-order", options.date_order,
             {{"dmy", DateOrder::kDayFirst}, {"mdy", DateOrder::kMonthFirst}},
             "How to read dates such as 03/04/2026");
  add_choice(app, "--client", options.client,
             {{"first", ClientChoice::kFirst}, {"last", ClientChoice::kLast}},
             "Which address is the visitor's, on a log line that has a proxy's too");
}

void declare_counter_options(CLI::App& app, Options& options) {
  app.option_defaults()->group("Counters");
  CounterOptions& counter = options.counter;
  CLI::Option* plain = app.add_flag("--pf", options.plain_sketches,
                                    "Feed plain PFADD keys, on Cardis or Redis, not UV counters");
  app.add_option("--tz", counter.zone, "Time zone, such as Europe/Berlin or +05:30");
  app.add_option("--bucket", counter.bucket, "Bucket length, from 1m to 1d")->excludes(plain);
  app.add_option("--retention", counter.retention, "How long to keep buckets, such as 90d")
      ->excludes(plain);
  app.add_option("--precision", counter.precision, "Sketch precision, from 10 to 18")
      ->excludes(plain);
  app.add_flag("--exact", counter.exact, "Count exactly; ids must be unsigned integers")
      ->excludes(plain);
}

void declare_server_options(CLI::App& app, ServerOptions& server) {
  app.option_defaults()->group("Server");
  app.add_option("--host", server.host, "Name or address")->capture_default_str();
  app.add_option("-p,--port", server.port, "TCP port")->capture_default_str();
  app.add_option("-n,--db", server.database, "Database number")->capture_default_str();
  app.add_option("--user", server.user, "User name, for servers with access control lists");
}

std::string password_from_environment() {
  for (const char* name : {"CARDIS_PASSWORD", "REDISCLI_AUTH"}) {
    if (const char* password = std::getenv(name)) return password;
  }
  return {};
}

}  // namespace

std::optional<Options> parse_options(int argc, const char* const* argv) {
  Options options;
  CLI::App app("Counts the visitors in log files and exports.", "cardis-import");
  app.footer(kHelpFooter);
  app.set_version_flag("--version", "cardis-import " CARDIS_VERSION);
  declare_row_options(app, options);
  declare_layout_options(app, options);
  declare_counter_options(app, options);
  declare_server_options(app, options.server);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw InvalidInput(std::string(error.what()) + " (see --help)");
  }
  if (options.files.empty()) {
    if (::isatty(STDIN_FILENO) != 0) throw InvalidInput("name a file, or pipe one in (see --help)");
    options.files = {"-"};
  }
  options.server.password = password_from_environment();
  return options;
}

}  // namespace cardis::importer
