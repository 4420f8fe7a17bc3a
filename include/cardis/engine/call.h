#pragma once

#include <initializer_list>
#include <memory>
#include <string_view>
#include <type_traits>
#include <utility>

#include "cardis/config/settings.h"
#include "cardis/engine/arguments.h"
#include "cardis/engine/command.h"
#include "cardis/engine/error.h"
#include "cardis/engine/session.h"
#include "cardis/engine/workspace.h"
#include "cardis/resp/writer.h"
#include "cardis/store/transaction.h"

namespace cardis::engine {

class Invoker;

// What things cost, roughly, for Call::expect_work().
constexpr Work scanning(std::size_t bytes) { return Work(bytes / 8); }
constexpr Work copying(std::size_t bytes) { return Work(bytes / 2); }
/// For members, ids or keys that are handled one by one.
constexpr Work visiting(std::size_t items) {
  return Work(std::min<std::size_t>(items, 1U << 30) * 50);
}
/// For all the members of an object.
inline Work visiting(const types::Object& object) { return Work(object.memory_usage() * 2); }

/// A key that holds a `Type`, or, if false, a missing one.
template <class Type>
struct Found {
  const store::Entry* entry = nullptr;
  const Type* value = nullptr;

  explicit operator bool() const { return value != nullptr; }
  const Type* operator->() const { return value; }
  const Type& operator*() const { return *value; }
};

/// Everything a handler works with. Its keys are locked and time stands still.
///
/// A handler writes exactly one reply, or leaves that for later with Session::suspend(), or throws
/// CommandError or InvalidInput, which replaces whatever it had written. It validates before it
/// changes anything. If it changed a key, the request goes to the log as it came, unless the
/// handler calls log_as().
class Call {
 public:
  Call(Invoker& invoker, Workspace& workspace, Session& caller, const Command& row, Args words)
      : command(row),
        args(words, row.name_words()),
        txn(workspace.txn),
        reply(caller.reply),
        settings(*workspace.settings),
        session(caller),
        instance(workspace.instance),
        invoker_(invoker),
        workspace_(workspace) {}

  const Command& command;
  Arguments args;
  store::Transaction& txn;
  resp::Writer& reply;
  const config::Settings& settings;
  Session& session;
  Instance& instance;

  /// Throws WRONGTYPE if the key holds something else. If the row lets the command update the key,
  /// the result stays valid through edit().
  template <class Type>
  Found<Type> find(std::string_view key) {
    const store::Entry* entry = txn.find(key);
    if (entry == nullptr) return {};
    if (txn.may_be_shared(*entry)) [[unlikely]] {
      prepare_for_edit(key, *entry);
    }
    const Type* value = entry->value().as<Type>();
    if (value == nullptr) throw wrong_type();
    return {entry, value};
  }

  /// See Transaction::edit().
  template <class Type>
  Type& edit(const Found<Type>& found) {
    return *txn.edit(*found.entry).template as<Type>();
  }

  /// Gives `key` a new `Type` and no deadline.
  template <class Type, class... Parameters>
  Found<Type> create(std::string_view key, Parameters&&... parameters) {
    const store::Entry* entry = nullptr;
    if constexpr (std::is_same_v<Type, types::String>) {
      entry = &txn.put(key, Type(std::forward<Parameters>(parameters)...));
    } else {
      auto object = std::make_unique<Type>(std::forward<Parameters>(parameters)...);
      require_room(object->memory_usage());
      entry = &txn.put(key, std::move(object));
    }
    return {entry, entry->value().as<Type>()};
  }

  /// Announces work that grows with a value, before doing it and before changing anything. If there
  /// is much, the command starts over on a worker, where its keys hold what they did at one
  /// instant.
  void expect_work(Work work) { workspace_.expect_work(work); }
  /// Refuses to make a value of `bytes`, of which it has `present_bytes` already, if `maxmemory`
  /// could not hold that beside what the same transaction has added.
  void require_room(std::size_t bytes, std::size_t present_bytes = 0) const {
    if (settings.maxmemory != 0) [[unlikely]] {
      check_room(bytes, present_bytes);
    }
  }

  /// Whether this call's changes will be logged: a way to skip preparing a costly log_as().
  bool logging() const { return workspace_.logging(); }
  /// Logs `record` in place of the request, for commands whose effect depends on the clock, chance
  /// or configuration. Several calls log several commands, which replay atomically.
  void log_as(Args record) { workspace_.substitute(record); }
  void log_as(std::initializer_list<std::string_view> record) {
    log_as(Args(record.begin(), record.size()));
  }

  /// For EXEC: runs the session's queue, whose commands write one reply each. They may replace the
  /// settings that this call refers to.
  void run_queued_commands();

 private:
  void prepare_for_edit(std::string_view key, const store::Entry& entry);
  void check_room(std::size_t bytes, std::size_t present_bytes) const;

  Invoker& invoker_;
  Workspace& workspace_;
};

}  // namespace cardis::engine
