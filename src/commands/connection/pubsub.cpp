#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "commands/host.h"

namespace cardis::commands::pubsub {
namespace {

void confirm(Call& call, std::optional<std::string_view> channel) {
  const auto& subscriber = call.session.subscriber;
  call.reply.push(3);
  call.reply.bulk(call.command.name);
  channel ? call.reply.bulk(*channel) : call.reply.null();
  call.reply.integer(subscriber ? subscriber->names().size() : 0);
}

void subscribe(Call& call) {
  Session& session = call.session;
  if (!session.subscriber) {
    session.subscriber = std::make_shared<Subscriber>(call.instance.channels, session);
  }
  for (const std::string_view channel : call.args.take_rest()) {
    session.subscriber->subscribe(channel);
    confirm(call, channel);
  }
}

void unsubscribe(Call& call) {
  std::shared_ptr<Subscriber>& subscriber = call.session.subscriber;
  const Args named = call.args.take_rest();
  std::vector<std::string> channels(named.begin(), named.end());
  if (named.empty()) {
    if (!subscriber) return confirm(call, std::nullopt);
    channels.assign(subscriber->names().begin(), subscriber->names().end());
  }
  for (const std::string& channel : channels) {
    if (subscriber) subscriber->unsubscribe(channel);
    confirm(call, channel);
  }
  if (subscriber && subscriber->names().empty()) subscriber.reset();
}

void publish(Call& call) {
  const std::string_view channel = call.args.take();
  call.reply.integer(call.instance.channels.publish(channel, call.args.take()));
  if (call.session.origin != Origin::kClient) return;
  if (auto* node = host_of(call).replication.load()) node->propagate(call.session, call.args.all());
}

constexpr Command kRows[] = {
    {"subscribe", -2, kWhileListening | kNoMulti | kWhileLoading, kNoKeys, subscribe,
     "channel [channel ...]", "Has the messages of these channels sent to this connection."},
    {"unsubscribe", -1, kWhileListening | kNoMulti | kWhileLoading, kNoKeys, unsubscribe,
     "[channel [channel ...]]", "Stops the messages of these channels, or of all."},
    {"publish", 3, kWhileLoading, kNoKeys, publish, "channel message",
     "Sends a message to a channel's subscribers, here and on replicas, and counts those here."},
};

}  // namespace

Family family() { return {"pubsub", kRows}; }

}  // namespace cardis::commands::pubsub
