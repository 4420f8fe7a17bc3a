#include "replication/handshake.h"

#include <utility>

#include "cardis/base/text.h"
#include "cardis/resp/request.h"
#include "replication/errors.h"
#include "replication/protocol.h"

namespace cardis::replication {
namespace {

/// A reply to AUTH may repeat the password, so none of it is passed on.
LinkError authentication_failure(std::string_view reply) {
  return LinkError(reply.starts_with("-WRONGPASS")
                       ? "it refused masterauth: wrong user or password"
                       : "it refused masterauth: it may not be asking for a password");
}

}  // namespace

Handshake::Handshake(const config::Settings& settings, std::optional<Point> resume_from)
    : resume_from_(std::move(resume_from)) {
  if (!settings.masterauth.empty()) {
    auto& auth = commands_.emplace_back(1, "AUTH");
    if (!settings.masteruser.empty()) auth.push_back(settings.masteruser);
    auth.push_back(settings.masterauth);
  }
  const auto port = settings.replica_announce_port ? settings.replica_announce_port : settings.port;
  commands_.push_back({"REPLCONF", "listening-port", std::to_string(port)});
  if (!settings.replica_announce_ip.empty()) {
    commands_.push_back({"REPLCONF", "ip-address", settings.replica_announce_ip});
  }
  commands_.push_back({"REPLCONF", "capa", "eof", "capa", "psync2", "capa", "cardis"});
  // Otherwise Valkey writes an older format, and gives up on any key that does not fit it.
  commands_.push_back({"REPLCONF", "version", "9.1.0"});
  commands_.push_back({"PSYNC", resume_from_ ? resume_from_->id : "?",
                       std::to_string(resume_from_ ? resume_from_->offset + 1 : -1)});
}

std::optional<Handshake::Outcome> Handshake::advance(Buffer& input, Buffer& output) {
  while (true) {
    const std::vector<std::string>& command = commands_.front();
    if (!std::exchange(awaits_reply_, true)) {
      resp::append_command(output, std::vector<std::string_view>(command.begin(), command.end()));
    }
    const std::optional<std::string> reply = take_line(input);
    if (!reply) return std::nullopt;
    if (command[0] == "PSYNC") return read_outcome(*reply);
    if (reply->starts_with("-DENIED")) throw LinkError("it is in protected mode");
    if (reply->starts_with("-NOAUTH")) throw LinkError("it asks for a password: set masterauth");
    if (command[0] == "AUTH" && !reply->starts_with('+')) throw authentication_failure(*reply);
    // Any other error is for a REPLCONF option that this primary can do without.
    commands_.pop_front();
    awaits_reply_ = false;
  }
}

Handshake::Outcome Handshake::read_outcome(const std::string& reply) const {
  std::vector<std::string> words = split_words(reply).value_or(std::vector<std::string>());
  words.resize(3);
  if (words[0] == "+CONTINUE" && resume_from_ && (words[1].empty() || is_stream_id(words[1]))) {
    return {true, {words[1].empty() ? resume_from_->id : words[1], resume_from_->offset}};
  }
  const Offset offset = parse_integer(words[2]).value_or(-1);
  if (words[0] == "+FULLRESYNC" && is_starting_point(words[1], offset)) {
    return {false, {words[1], offset}};
  }
  throw LinkError("it answered PSYNC with " + quote(reply));
}

}  // namespace cardis::replication
