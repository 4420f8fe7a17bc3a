#include "rdb/module_value.h"

#include "cardis/base/error.h"

namespace cardis::rdb {
namespace {

enum Field : std::uint8_t { kNoField, kSigned, kUnsigned, kFloat, kDouble, kBytes };

constexpr std::string_view kIdAlphabet =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
constexpr int kVersionBits = 10;
constexpr int kLetterBits = 6;

void expect_field(Decoder& in, Field field) {
  if (in.length() != field) throw InvalidInput("a value's fields are not those of its type");
}

}  // namespace

ModuleId ModuleId::unpack(std::uint64_t packed) {
  ModuleId id{.version = static_cast<unsigned>(packed % (1 << kVersionBits))};
  for (int shift = 64 - kLetterBits; shift >= kVersionBits; shift -= kLetterBits) {
    id.name += kIdAlphabet[(packed >> shift) % kIdAlphabet.size()];
  }
  return id;
}

std::uint64_t ModuleId::pack(std::string_view name, unsigned version) {
  std::uint64_t packed = 0;
  for (const char letter : name) packed = packed << kLetterBits | kIdAlphabet.find(letter);
  return packed << kVersionBits | version;
}

void ModuleWriter::write_unsigned(std::uint64_t value) {
  out_.length(kUnsigned);
  out_.length(value);
}

void ModuleWriter::write_double(double value) {
  out_.length(kDouble);
  out_.fixed(value);
}

void ModuleWriter::write_bytes(std::string_view bytes) {
  out_.length(kBytes);
  out_.string(bytes);
}

void ModuleWriter::write_bytes(std::size_t size, FunctionRef<void(Encoder::Sink)> produce) {
  out_.length(kBytes);
  out_.length(size);
  produce([this](std::string_view piece) { out_.raw(piece); });
}

void ModuleWriter::finish() { out_.length(kNoField); }

std::uint64_t ModuleReader::read_unsigned() {
  expect_field(in_, kUnsigned);
  return in_.length();
}

std::size_t ModuleReader::read_count() {
  expect_field(in_, kUnsigned);
  return in_.count();
}

double ModuleReader::read_double() {
  expect_field(in_, kDouble);
  return in_.fixed<double>();
}

std::string_view ModuleReader::read_bytes() {
  expect_field(in_, kBytes);
  return in_.string(scratch_);
}

void ModuleReader::finish() { expect_field(in_, kNoField); }

void ModuleReader::skip_rest() {
  while (true) {
    switch (in_.length()) {
      case kNoField:
        return;
      case kSigned:
      case kUnsigned:
        in_.length();
        break;
      case kFloat:
        in_.take(sizeof(float));
        break;
      case kDouble:
        in_.take(sizeof(double));
        break;
      case kBytes:
        in_.skip_string();
        break;
      default:
        throw InvalidInput("a module's value has a field of no known kind");
    }
  }
}

}  // namespace cardis::rdb
