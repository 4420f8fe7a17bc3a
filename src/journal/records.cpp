#include "cardis/journal/records.h"

#include <string>

namespace cardis::journal {
namespace {

constexpr std::string_view kMultiRecord = "*1\r\n$5\r\nMULTI\r\n";
constexpr std::string_view kExecRecord = "*1\r\n$4\r\nEXEC\r\n";
constexpr std::size_t kPrefixSize = Journal::kHeadroom + kMultiRecord.size();
constexpr std::size_t kRecordBytesKept = 256 * 1024;

}  // namespace

Records::Records() {
  bytes_.append(std::string(Journal::kHeadroom, ' '));
  bytes_.append(kMultiRecord);
}

void Records::add(int db, std::string_view wire, std::size_t count) {
  select(db);
  bytes_.append(wire);
  count_ += count;
}

void Records::add_deletion(int db, std::string_view key) {
  select(db);
  resp::append_command(bytes_, {"DEL", key});
  ++count_;
}

Position Records::move_to(Journal& journal) {
  if (count_ > 1) bytes_.append(kExecRecord);
  const std::size_t start = count_ > 1 ? Journal::kHeadroom : kPrefixSize;
  if (bytes_.capacity() > kRecordBytesKept) [[unlikely]] {
    Records large = std::exchange(*this, Records());
    return journal.append(large.first_db_, large.last_db_, std::move(large.bytes_), start);
  }
  const Position end = journal.append(first_db_, last_db_, bytes_.view().substr(start));
  bytes_.truncate(kPrefixSize);
  count_ = 0;
  return end;
}

void Records::select(int db) {
  if (empty()) {
    first_db_ = db;
  } else if (db != last_db_) {
    resp::append_command(bytes_, {"SELECT", std::to_string(db)});
  }
  last_db_ = db;
}

}  // namespace cardis::journal
