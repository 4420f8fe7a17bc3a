#include "cardis/base/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/basic_file_sink.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <array>
#include <memory>

namespace cardis::log {
namespace {

spdlog::level::level_enum to_spdlog(Level level) {
  static constexpr std::array kLevels = {spdlog::level::trace, spdlog::level::debug,
                                         spdlog::level::info, spdlog::level::warn,
                                         spdlog::level::off};
  return kLevels[static_cast<std::size_t>(level)];
}

spdlog::sink_ptr make_sink(const std::string& path) {
  spdlog::sink_ptr sink;
  if (path.empty()) {
    sink = std::make_shared<spdlog::sinks::stdout_sink_mt>();
  } else {
    sink = std::make_shared<spdlog::sinks::basic_file_sink_mt>(path);
  }
  sink->set_pattern("%P %Y-%m-%d %H:%M:%S.%e %l: %v");
  return sink;
}

spdlog::logger& logger() {
  static spdlog::logger instance("cardis", make_sink(""));
  return instance;
}

}  // namespace

void open(const std::string& path) { logger().sinks() = {make_sink(path)}; }

void set_level(Level level) { logger().set_level(to_spdlog(level)); }

void write(Level level, std::string_view message) {
  if (!logger().should_log(to_spdlog(level))) return;
  logger().log(to_spdlog(level), message);
  logger().flush();
}

}  // namespace cardis::log
