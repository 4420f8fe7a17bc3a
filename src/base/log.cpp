#include "cardis/base/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/base_sink.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <sys/stat.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <mutex>
#include <system_error>
#include <utility>

namespace cardis::log {
namespace {

/// Appends each line to the file that has the name just then, so that rotation needs no signal.
class RotatableFile final : public spdlog::sinks::base_sink<std::mutex> {
 public:
  explicit RotatableFile(std::filesystem::path path) : path_(std::move(path)) {
    std::error_code ignored;  // Opening the file then fails, and says why.
    std::filesystem::create_directories(path_.parent_path(), ignored);
    if (!reopen()) {
      throw std::system_error(errno, std::generic_category(), "cannot open " + path_.string());
    }
  }

 private:
  using Stream = std::unique_ptr<std::FILE, decltype([](std::FILE* file) { std::fclose(file); })>;

  void sink_it_(const spdlog::details::log_msg& message) override {
    if (was_moved()) reopen();  // If that fails, the old file is better than none.
    spdlog::memory_buf_t line;
    formatter_->format(message, line);
    std::fwrite(line.data(), 1, line.size(), stream_.get());
  }
  void flush_() override { std::fflush(stream_.get()); }

  bool was_moved() const {
    struct stat named{};
    struct stat opened{};
    return ::stat(path_.c_str(), &named) != 0 || ::fstat(::fileno(stream_.get()), &opened) != 0 ||
           named.st_dev != opened.st_dev || named.st_ino != opened.st_ino;
  }

  bool reopen() {
    std::FILE* const file = std::fopen(path_.c_str(), "ae");
    if (file != nullptr) stream_.reset(file);
    return file != nullptr;
  }

  const std::filesystem::path path_;
  Stream stream_;
};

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
    sink = std::make_shared<RotatableFile>(path);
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
