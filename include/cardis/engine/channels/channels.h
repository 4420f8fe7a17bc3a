#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "cardis/engine/session.h"

namespace cardis::engine {

/// Who listens to which pub/sub channel. Thread-safe.
class Channels {
 public:
  /// Returns how many subscribers the message is on its way to.
  std::size_t publish(std::string_view channel, std::string_view message);
  /// Channels with at least one subscriber.
  std::size_t size() const;

 private:
  friend class Subscriber;

  mutable std::mutex mutex_;
  std::map<std::string, std::set<Subscriber*>, std::less<>> subscribers_;
};

/// One session's subscriptions, which end with it. Only that session's thread may use it.
class Subscriber {
 public:
  /// A subscriber with more unread messages than this is disconnected.
  static constexpr std::size_t kMostUnreadBytes = 32 * 1024 * 1024;

  Subscriber(Channels& channels, Session& session) : channels_(channels), session_(session) {}
  Subscriber(const Subscriber&) = delete;
  ~Subscriber();

  const std::set<std::string, std::less<>>& names() const { return names_; }
  void subscribe(std::string_view channel);
  /// Writes the messages that were on their way, so that none follows the confirmation.
  void unsubscribe(std::string_view channel);

 private:
  friend class Channels;

  struct Message {
    std::string channel;
    std::string payload;
  };

  void leave(std::string_view channel);
  void post(std::shared_ptr<const Message> message);
  void write_messages();

  Channels& channels_;
  Session& session_;
  std::set<std::string, std::less<>> names_;
  // Guarded by the mutex of the channels.
  std::vector<std::shared_ptr<const Message>> inbox_;
  std::size_t inbox_bytes_ = 0;
};

}  // namespace cardis::engine
