#include "cardis/commands/host.h"

namespace cardis::commands {

replication::Status Host::replication_status() const {
  if (const replication::Node* node = replication) return node->status();
  replication::Status status;
  // Sentinel must not take a replica that is loading for a primary.
  if (const auto primary = config.current()->replicaof) status.link = {.primary = *primary};
  return status;
}

}  // namespace cardis::commands
