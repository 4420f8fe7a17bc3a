#pragma once

#include <cstdint>
#include <memory>
#include <string>

namespace cardis::replication {

class Sender;

/// What a would-be replica has said about itself with REPLCONF.
struct Introduction {
  std::string ip;
  std::uint16_t port = 0;
  /// It takes a snapshot that ends with a mark, and so need not be told the length first.
  bool takes_end_mark = false;
  /// It takes a new id with +CONTINUE.
  bool takes_new_id = false;
  /// It has Cardis's own types and commands.
  bool is_cardis = false;
  /// It wants a snapshot and no stream.
  bool snapshot_only = false;
};

/// The replication state of one client's session. Destroying it ends what is being sent or awaited.
struct Peer {
  Peer() = default;
  Peer(const Peer&) = delete;
  ~Peer();

  Introduction introduction;
  /// Set once the client has become a replica.
  std::shared_ptr<Sender> sender;
};

}  // namespace cardis::replication
