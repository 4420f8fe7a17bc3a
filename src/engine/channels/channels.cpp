#include "cardis/engine/channels/channels.h"

#include <utility>

#include "cardis/base/log.h"

namespace cardis::engine {

std::size_t Channels::publish(std::string_view channel, std::string_view message) {
  const std::lock_guard lock(mutex_);
  const auto found = subscribers_.find(channel);
  if (found == subscribers_.end()) return 0;
  const auto shared = std::make_shared<const Subscriber::Message>(
      Subscriber::Message{std::string(channel), std::string(message)});
  for (Subscriber* subscriber : found->second) subscriber->post(shared);
  return found->second.size();
}

std::size_t Channels::size() const {
  const std::lock_guard lock(mutex_);
  return subscribers_.size();
}

Subscriber::~Subscriber() {
  for (const std::string& channel : names_) leave(channel);
}

void Subscriber::subscribe(std::string_view channel) {
  names_.emplace(channel);
  const std::lock_guard lock(channels_.mutex_);
  channels_.subscribers_[std::string(channel)].insert(this);
}

void Subscriber::unsubscribe(std::string_view channel) {
  const auto name = names_.find(channel);
  if (name == names_.end()) return;
  leave(channel);
  names_.erase(name);
  write_messages();
}

void Subscriber::leave(std::string_view channel) {
  const std::lock_guard lock(channels_.mutex_);
  const auto found = channels_.subscribers_.find(channel);
  found->second.erase(this);
  if (found->second.empty()) channels_.subscribers_.erase(found);
}

void Subscriber::post(std::shared_ptr<const Message> message) {
  if (inbox_bytes_ > kMostUnreadBytes) return;  // write_messages() will disconnect it
  inbox_bytes_ += sizeof(Message) + message->channel.size() + message->payload.size();
  inbox_.push_back(std::move(message));
  if (inbox_.size() > 1) return;
  session_.mailbox([](Session& session) {
    if (session.subscriber) session.subscriber->write_messages();
  });
}

void Subscriber::write_messages() {
  std::unique_lock lock(channels_.mutex_);
  const auto messages = std::exchange(inbox_, {});
  const std::size_t bytes = std::exchange(inbox_bytes_, 0);
  lock.unlock();

  resp::Writer& reply = session_.reply;
  if (bytes + reply.buffer().size() > kMostUnreadBytes) {
    log::warning("Closing the connection from {}: it is too far behind with its messages",
                 session_.address);
    session_.state = SessionState::kKilled;
    return;
  }
  for (const auto& message : messages) {
    reply.push(3);
    reply.bulk("message");
    reply.bulk(message->channel);
    reply.bulk(message->payload);
  }
}

}  // namespace cardis::engine
