#include <vector>

#include "cardis/engine/instance.h"
#include "commands/family.h"
#include "commands/introspection/help.h"

namespace cardis::commands::configuration {
namespace {

void get(Call& call) {
  const auto found = call.instance.config.get(call.args.take_rest());
  call.reply.map(found.size());
  for (const auto& [name, value] : found) {
    call.reply.bulk(name);
    call.reply.bulk(value);
  }
}

void set(Call& call) {
  std::vector<config::Assignment> assignments;
  while (!call.args.empty()) {
    const Args pair = call.args.take(2);
    assignments.push_back({std::string(pair[0]), std::string(pair[1])});
  }
  call.instance.config.set(assignments);
  call.reply.ok();
}

void rewrite(Call& call) {
  call.instance.config.rewrite();
  call.reply.ok();
}

void resetstat(Call& call) {
  call.instance.stats.reset();
  call.instance.sampler.reset();
  call.reply.ok();
}

constexpr Command kRows[] = {
    {"config", -2, 0, kNoKeys, nullptr, "", "Reads and changes options."},
    {"config|get", -3, kAdmin | kWhileLoading, kNoKeys, get, "pattern [pattern ...]",
     "Gives the options whose names match, with their values."},
    {"config|set", -4, kAdmin | kSecret | kWhileLoading, kNoKeys, set,
     "option value [option value ...]", "Changes all of these options, or none."},
    {"config|rewrite", 2, kAdmin | kWhileLoading, kNoKeys, rewrite, "",
     "Writes the current settings into the configuration file, keeping its comments."},
    {"config|resetstat", 2, kAdmin | kWhileLoading, kNoKeys, resetstat, "",
     "Zeroes the counters that INFO reports."},
    {"config|help", 2, kWhileLoading, kNoKeys, list_subcommands, "", "Lists these subcommands."},
};

}  // namespace

Family family() { return {"server", kRows}; }

}  // namespace cardis::commands::configuration
