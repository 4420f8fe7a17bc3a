#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cardis/base/function_ref.h"
#include "cardis/config/settings.h"

namespace cardis::config {

/// An option and its value, as CONFIG GET and CONFIG SET spell them.
struct Assignment {
  std::string name;
  std::string value;
};

/// Holds the settings of a running server. Each change publishes a new immutable copy, so readers
/// see all of a change or none of it. Thread-safe.
class Config {
 public:
  /// Hooks run on the thread that makes the change, one change at a time. They may call current(),
  /// but must not change the settings or add or drop a hook.
  using Hook = std::function<void(const Settings& before, const Settings& after)>;
  /// Keeps a hook registered. It must not outlive the Config.
  using Subscription = std::shared_ptr<void>;

  /// `file` is the absolute path that rewrite() keeps up to date, if there is one.
  explicit Config(Settings settings = {}, std::string file = {});

  std::shared_ptr<const Settings> current() const;
  /// Rises with each change. Whoever caches current() reads this first, and again to see whether
  /// the copy is stale.
  std::uint64_t version() const { return version_.load(std::memory_order_acquire); }
  const std::string& file() const { return file_; }

  /// Changes any settings, for the server's own use. If `edit` or a validator throws, nothing
  /// changes.
  void update(FunctionRef<void(Settings&)> edit);

  /// The options whose names match any of the glob patterns.
  std::vector<Assignment> get(std::span<const std::string_view> patterns) const;
  /// Applies all of a client's assignments, or throws InvalidInput and applies none.
  void set(std::span<const Assignment> assignments);
  /// Atomically brings the file in line with the settings, keeping its comments and order.
  /// Throws InvalidInput if there is no file or it cannot be replaced.
  void rewrite() const;

  /// `validator` runs before each change and may veto it by throwing InvalidInput.
  [[nodiscard]] Subscription add_validator(Hook validator);
  /// `listener` runs after each change and must not throw.
  [[nodiscard]] Subscription add_listener(Hook listener);

 private:
  Subscription subscribe(std::list<Hook>& hooks, Hook hook);

  const std::string file_;
  std::atomic<std::uint64_t> version_{1};

  mutable std::mutex change_mutex_;  // Orders changes and rewrites, and guards the hooks.
  std::list<Hook> validators_;
  std::list<Hook> listeners_;

  mutable std::mutex current_mutex_;
  std::shared_ptr<const Settings> current_;
};

/// One thread's copy of the settings, which costs next to nothing to keep current.
class CachedSettings {
 public:
  explicit CachedSettings(const Config& config) : config_(config) { refresh(); }

  /// Takes up any change, which ends the life of earlier references.
  const Settings& refresh() {
    if (const std::uint64_t version = config_.version(); version != version_) [[unlikely]] {
      version_ = version;
      settings_ = config_.current();
    }
    return *settings_;
  }
  const Settings& operator*() const { return *settings_; }
  const Settings* operator->() const { return settings_.get(); }

 private:
  const Config& config_;
  std::uint64_t version_ = 0;
  std::shared_ptr<const Settings> settings_;
};

}  // namespace cardis::config
