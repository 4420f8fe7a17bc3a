#include <cstring>

#include "cardis/base/error.h"
#include "cardis/types/hll/hash.h"
#include "cardis/types/uv/counter.h"
#include "rdb/codecs.h"

// Version 2. Times are Unix milliseconds.
//
//   bucket length, zone name, retention (0: none), precision (0: exact),
//   the end of the last bucket that retention dropped, the number of buckets,
//   then for each bucket, oldest first: start, length, form, content.
//
// The content of form 0 is ascending little-endian hashes; of form 1, registers packed as in a
// dense Redis sketch; of form 2, a portable 64-bit Roaring bitmap; of form 3, the registers above
// zero, ascending, each a little-endian 32-bit index * 256 + value. Version 1 lacks only form 3.
// Buckets carry their own bounds, so loading never needs the zone's rules.
namespace cardis::rdb {
namespace {

using types::Roaring;
using types::uv::Bucket;
using types::uv::Counter;
using types::uv::kAllTime;

enum BucketForm : std::uint8_t { kHashesForm, kSketchForm, kNumbersForm, kSparseForm };

template <class Vector>
std::string_view bytes_of_vector(const Vector& elements) {
  return {reinterpret_cast<const char*>(elements.data()),
          elements.size() * sizeof(typename Vector::value_type)};
}

template <class Vector>
Vector vector_of_bytes(std::string_view bytes) {
  if (bytes.empty() || bytes.size() % sizeof(typename Vector::value_type) != 0) {
    throw InvalidInput("a counter's bucket is cut short");
  }
  Vector elements(bytes.size() / sizeof(typename Vector::value_type));
  std::memcpy(elements.data(), bytes.data(), bytes.size());
  return elements;
}

void write_bucket(ModuleWriter& out, const Bucket& bucket) {
  out.write_signed(bucket.span().start);
  out.write_signed(bucket.span().end - bucket.span().start);
  if (const auto* hashes = bucket.hashes()) {
    out.write_unsigned(kHashesForm);
    out.write_bytes(bytes_of_vector(*hashes));
  } else if (const auto* sketch = bucket.sketch()) {
    out.write_unsigned(kSketchForm);
    out.write_bytes(bytes_of_vector(*sketch));
  } else if (const auto* entries = bucket.sparse_sketch()) {
    out.write_unsigned(kSparseForm);
    out.write_bytes(bytes_of_vector(*entries));
  } else {
    const Roaring& ids = *bucket.numbers();
    out.write_unsigned(kNumbersForm);
    out.write_bytes(ids.serialized_size(Roaring::Width::k64),
                    [&](Encoder::Sink sink) { ids.serialize(sink, Roaring::Width::k64); });
  }
}

void write_counter(ModuleWriter& out, const types::Value& value) {
  const Counter& counter = *value.as<Counter>();
  out.write_signed(counter.options().bucket);
  out.write_bytes(counter.options().zone.name());
  out.write_signed(counter.options().retention);
  out.write_signed(counter.options().precision);
  out.write_signed(counter.dropped_until());
  out.write_unsigned(counter.buckets().tally().buckets);
  counter.buckets().for_each(kAllTime, [&](const Bucket& bucket) { write_bucket(out, bucket); });
}

std::int64_t read_counter_field(ModuleReader& in, std::int64_t min, std::int64_t max) {
  const std::int64_t value = in.read_signed();
  if (value < min || value > max) throw InvalidInput("a counter's field is out of range");
  return value;
}

Bucket::Content read_bucket_content(ModuleReader& in) {
  const std::int64_t form = read_counter_field(in, kHashesForm, kSparseForm);
  const std::string_view bytes = in.read_bytes();
  if (form == kHashesForm) return vector_of_bytes<Bucket::Hashes>(bytes);
  if (form == kSketchForm) return vector_of_bytes<Bucket::Sketch>(bytes);
  if (form == kSparseForm) return vector_of_bytes<Bucket::SparseSketch>(bytes);
  return Roaring::deserialize(bytes, Roaring::Width::k64);
}

types::Value read_counter(ModuleReader& in, unsigned /*version*/) {
  types::uv::Options options;
  options.bucket = in.read_signed();
  options.zone = types::uv::Zone::stored(in.read_bytes());
  options.retention = in.read_signed();
  options.precision = static_cast<int>(read_counter_field(in, 0, types::hll::kMaxPrecision));
  auto counter = std::make_unique<Counter>(options);
  counter->drop_until(in.read_signed());

  Millis end = kAllTime.start;
  for (std::size_t count = in.read_count(); count > 0; --count) {
    const Millis start = read_counter_field(in, end, kAllTime.end);
    end = start + read_counter_field(in, 1, kAllTime.end - start);
    Bucket loaded({start, end}, options.precision, read_bucket_content(in));
    counter->update({start, end}, [&](Bucket& bucket) { bucket = std::move(loaded); });
  }
  return counter;
}

}  // namespace

const ModuleCodec kCounterCodec = {
    .name = "cardis-uv", .version = 2, .write = write_counter, .read = read_counter};

}  // namespace cardis::rdb
