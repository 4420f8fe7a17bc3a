#include "commands/introspection/help.h"

#include <algorithm>

#include "cardis/engine/instance.h"

namespace cardis::commands {

std::string usage_of(const Command& command) {
  std::string usage = to_upper(command.name);
  std::ranges::replace(usage, '|', ' ');
  if (!command.syntax.empty()) usage.append(" ").append(command.syntax);
  return usage;
}

void list_subcommands(Call& call) {
  const Command& parent = *call.instance.commands.find(call.args.all().front());
  call.reply.array(1 + 2 * parent.subcommands.size());
  call.reply.status(to_upper(parent.name) + " <subcommand> [<arg> ...]. Subcommands are:");
  for (const Command& subcommand : parent.subcommands) {
    call.reply.status(usage_of(subcommand).substr(parent.name.size() + 1));
    call.reply.status(std::string("    ").append(subcommand.summary));
  }
}

}  // namespace cardis::commands
