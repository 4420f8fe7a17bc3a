#include "cardis/config/config.h"

#include <algorithm>
#include <format>
#include <utility>

#include "cardis/base/error.h"
#include "cardis/base/glob.h"
#include "cardis/base/text.h"
#include "config/option.h"
#include "config/rewrite.h"

namespace cardis::config {
namespace {

InvalidInput set_failure(std::string_view name, std::string_view reason) {
  return InvalidInput(
      std::format("CONFIG SET failed (possibly related to argument '{}') - {}", name, reason));
}

/// The option of each assignment, if a client may set them all.
std::vector<const Option*> settable_options(std::span<const Assignment> assignments) {
  std::vector<const Option*> options;
  for (const Assignment& assignment : assignments) {
    const std::string& name = assignment.name;
    const Option* option = find_option(name);
    if (option == nullptr) {
      throw InvalidInput(
          std::format("Unknown option or number of arguments for CONFIG SET - '{}'", name));
    }
    if (option->change == Change::kAtStart) throw set_failure(name, "can't set immutable config");
    if (option->change == Change::kProtected) throw set_failure(name, "can't set protected config");
    if (std::ranges::find(options, option) != options.end()) {
      throw set_failure(name, "duplicate parameter");
    }
    options.push_back(option);
  }
  return options;
}

}  // namespace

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

std::vector<Assignment> Config::get(std::span<const std::string_view> patterns) const {
  const auto settings = current();
  std::vector<std::pair<std::string_view, const Option*>> unmatched;
  for (const Option* option : all_options()) {
    for (const std::string_view name : option->names()) unmatched.emplace_back(name, option);
  }
  std::vector<Assignment> found;
  for (const std::string_view pattern : patterns) {
    const Glob glob(pattern, Glob::Case::kIgnore);
    std::erase_if(unmatched, [&](const auto& candidate) {
      const auto& [name, option] = candidate;
      if (!glob.matches(name)) return false;
      // Clients look a name up in the reply as they spelled it.
      found.push_back({std::string(equals_ignoring_case(pattern, name) ? pattern : name),
                       join(option->field.format(*settings))});
      return true;
    });
  }
  return found;
}

void Config::set(std::span<const Assignment> assignments) {
  const std::vector<const Option*> options = settable_options(assignments);
  std::string_view suspect;
  try {
    update([&](Settings& settings) {
      for (std::size_t i = 0; i < options.size(); ++i) {
        suspect = options[i]->name;
        options[i]->field.parse(settings, {assignments[i].value});
      }
    });
  } catch (const InvalidInput& error) {
    throw set_failure(suspect, error.what());
  }
}

void Config::rewrite() const {
  if (file_.empty()) throw InvalidInput("The server is running without a config file");
  const std::lock_guard change(change_mutex_);
  rewrite_file(file_, *current());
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
