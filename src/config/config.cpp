#include "cardis/config/config.h"

#include <utility>

namespace cardis::config {

Config::Config(Settings settings, std::string file)
    : file_(std::move(file)), current_(std::make_shared<const Settings>(std::move(settings))) {}

std::shared_ptr<const Settings> Config::current() const {
  const std::lock_guard lock(current_mutex_);
  return current_;
}

void Config::update(FunctionRef<void(Settings&)> edit) {
  const std::lock_guard change(change_mutex_);
  const auto before = current();
  const auto after = std::make_shared<Settings>(*before);
  edit(*after);
  for (const Hook& validator : validators_) validator(*before, *after);
  {
    const std::lock_guard lock(current_mutex_);
    current_ = after;
  }
  version_.fetch_add(1, std::memory_order_release);
  for (const Hook& listener : listeners_) listener(*before, *after);
}

Config::Subscription Config::add_validator(Hook validator) {
  return subscribe(validators_, std::move(validator));
}

Config::Subscription Config::add_listener(Hook listener) {
  return subscribe(listeners_, std::move(listener));
}

Config::Subscription Config::subscribe(std::list<Hook>& hooks, Hook hook) {
  std::unique_lock lock(change_mutex_);
  const auto position = hooks.insert(hooks.end(), std::move(hook));
  lock.unlock();
  return {&*position, [this, &hooks, position](void*) {
            const std::lock_guard change(change_mutex_);
            hooks.erase(position);
          }};
}

}  // namespace cardis::config
