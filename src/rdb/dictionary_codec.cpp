#include "cardis/base/error.h"
#include "cardis/types/dictionary/dictionary.h"
#include "rdb/codecs.h"

// Version 1: the number of members, then each member in the order of their ids.
namespace cardis::rdb {
namespace {

using types::Dictionary;

void write_dictionary(ModuleWriter& out, const types::Value& value) {
  const Dictionary& dictionary = *value.as<Dictionary>();
  out.write_unsigned(dictionary.size());
  for (std::size_t id = 0; id < dictionary.size(); ++id) {
    out.write_bytes(dictionary.member(static_cast<Dictionary::Id>(id)));
  }
}

types::Value read_dictionary(ModuleReader& in, unsigned /*version*/) {
  auto dictionary = std::make_unique<Dictionary>();
  const std::size_t size = in.read_count();
  for (std::size_t id = 0; id < size; ++id) {
    if (dictionary->assign(in.read_bytes()) != id) {
      throw InvalidInput("a dictionary holds a member twice");
    }
  }
  return dictionary;
}

}  // namespace

const ModuleCodec kDictionaryCodec = {"cardisDIC", 1, write_dictionary, read_dictionary};

}  // namespace cardis::rdb
