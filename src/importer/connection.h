#pragma once

#include "cardis/importer/options.h"
#include "cardis/net/client.h"

namespace cardis::importer {

/// A client of the server that the options name, authenticated and in their database.
class Connection : public net::Client {
 public:
  explicit Connection(const ServerOptions& server);

 private:
  void greet(const ServerOptions& server);
};

}  // namespace cardis::importer
