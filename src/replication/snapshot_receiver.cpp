#include "replication/snapshot_receiver.h"

#include <algorithm>

#include "cardis/base/text.h"
#include "replication/errors.h"
#include "replication/protocol.h"

namespace cardis::replication {

SnapshotReceiver::SnapshotReceiver(store::Keyspace& keyspace, persistence::SkippedKeys& skipped,
                                   bool skip_unsupported)
    : KeyLoader(keyspace, {.skipped = &skipped}),
      database_count_(keyspace.database_count()),
      stream_(*this, skip_unsupported ? rdb::OnUnsupported::kSkip : rdb::OnUnsupported::kFail) {}

bool SnapshotReceiver::receive(Buffer& input) {
  if (!bytes_left_ && end_mark_.empty() && !read_header(input)) return false;

  if (bytes_left_) {
    const bool is_last = input.size() >= *bytes_left_;
    const std::size_t used = load(input.view().substr(0, *bytes_left_), is_last);
    input.consume(is_last ? *bytes_left_ : used);
    *bytes_left_ -= used;
    return is_last;
  }

  // Nothing follows the mark until it is acknowledged, so it can only be the last bytes.
  const bool is_last = input.view().ends_with(end_mark_);
  const std::size_t size = input.size() - std::min(input.size(), kEndMarkSize);
  const std::size_t used = load(input.view().substr(0, size), is_last);
  input.consume(is_last ? input.size() : used);
  return is_last;
}

bool SnapshotReceiver::read_header(Buffer& input) {
  const std::optional<std::string> line = take_line(input);
  if (!line) return false;
  if (line->starts_with(kEndMarkPrefix) && line->size() == kEndMarkPrefix.size() + kEndMarkSize) {
    end_mark_ = line->substr(kEndMarkPrefix.size());
    return true;
  }
  if (line->starts_with('$')) bytes_left_ = parse_integer<std::size_t>(line->substr(1));
  if (!bytes_left_) throw LinkError("in place of a snapshot it sent " + quote(*line));
  return true;
}

std::size_t SnapshotReceiver::load(std::string_view bytes, bool is_last) {
  try {
    const std::size_t used = stream_.read(bytes, is_last);
    flush();
    return used;
  } catch (const rdb::UnsupportedType& error) {
    throw Divergence(std::string(error.what()).append(kSkipAdvice));
  } catch (const rdb::ReadError& error) {
    throw Divergence(std::string("its snapshot cannot be loaded: ") + error.what());
  }
}

void SnapshotReceiver::on_aux(std::string_view name, std::string_view value) {
  if (name != kStreamDbField) return;
  stream_db_ = std::max(parse_integer<int>(value).value_or(0), 0);
  if (stream_db_ >= database_count_) {
    throw Divergence("it uses database " + std::to_string(stream_db_) +
                     "; raise the setting `databases`");
  }
}

}  // namespace cardis::replication
