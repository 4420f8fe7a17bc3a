#include "cardis/journal/records.h"

#include <string>

namespace cardis::journal {
namespace {

constexpr std::string_view kMultiRecord = "*1\r\n$5\r\nMULTI\r\n";
constexpr std::string_view kExecRecord = "*1\r\n$4\r\nEXEC\r\n";
constexpr std::size_t kRecordBytesKept = 256 * 1024;

}  // namespace

Records::Records() { bytes_.append(kMultiRecord); }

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
  const std::string_view records = bytes_.view().substr(count_ > 1 ? 0 : kMultiRecord.size());
  const Position end = journal.append(first_db_, last_db_, records);

  if (bytes_.capacity() > kRecordBytesKept) *this = Records();
  bytes_.truncate(kMultiRecord.size());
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
