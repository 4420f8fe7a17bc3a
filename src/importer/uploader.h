#pragma once

#include <cstdint>
#include <future>
#include <optional>
#include <span>
#include <vector>

#include "cardis/base/buffer.h"
#include "cardis/importer/options.h"
#include "importer/batch.h"
#include "importer/connection.h"
#include "importer/counters.h"
#include "importer/grouping.h"
#include "importer/report.h"

namespace cardis::importer {

/// Sends one batch on another thread while the caller fills the next. Rows that the server refuses
/// go to the report; a failure of the server itself is thrown by every later send() or wait().
class Uploader {
 public:
  /// Connects to the server.
  Uploader(const Options& options, Report& report);

  /// Takes the content of `batch`, and leaves it empty.
  void send(Batch& batch);
  /// Returns when the server has answered for every row.
  void wait();

 private:
  using Visits = std::span<const std::uint32_t>;

  void upload();
  /// How many of `visits`, from the first, go into one command.
  std::size_t fit_in_command(Visits visits, const BucketRule* rule) const;
  void encode(const Grouping::Group& group, Visits visits);
  void account(Visits visits, const resp::Reply& reply);

  Report& report_;
  Connection connection_;
  std::optional<Counters> counters_;  // absent when feeding plain sketches
  Batch batch_;
  Grouping grouping_;
  Buffer commands_;
  std::vector<Visits> visits_of_command_;
  std::vector<std::string_view> arguments_;
  std::shared_future<void> upload_;  // last, so that it is waited for before the rest is destroyed
};

}  // namespace cardis::importer
