#include "cardis/rdb/writer.h"

#include "cardis/base/crc64.h"
#include "rdb/encoder.h"
#include "rdb/value_codec.h"

namespace cardis::rdb {

void write_header(Buffer& out, std::span<const AuxField> fields) {
  out.append(kWrittenMagic);
  Encoder encoder(out);
  for (const AuxField& field : fields) {
    encoder.mark(Opcode::kAux);
    encoder.string(field.name);
    encoder.string(field.value);
  }
}

void write_size_hint(Buffer& out, int db, std::size_t keys, std::size_t keys_with_deadline) {
  Encoder encoder(out);
  encoder.mark(Opcode::kSelect);
  encoder.length(db);
  encoder.mark(Opcode::kTableSizes);
  encoder.length(keys);
  encoder.length(keys_with_deadline);
}

void ChunkWriter::write(Buffer& out, int db, std::string_view key, const types::Value& value,
                        std::optional<Millis> deadline, std::optional<Encoder::Sink> sink) {
  Encoder encoder = sink ? Encoder(out, *sink) : Encoder(out);
  if (db_ != db) {
    encoder.mark(Opcode::kSelect);
    encoder.length(db);
    db_ = db;
  }
  if (deadline) {
    encoder.mark(Opcode::kDeadlineMillis);
    encoder.fixed(*deadline);
  }
  encoder.mark(type_of(value));
  encoder.string(key);
  write_value(encoder, value, Style::kQuick);
}

void write_trailer(Buffer& out, std::uint64_t checksum) {
  Encoder encoder(out);
  encoder.mark(Opcode::kEnd);
  encoder.fixed(crc64(out.view().substr(out.size() - 1), checksum));
}

}  // namespace cardis::rdb
