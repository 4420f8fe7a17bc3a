#include <algorithm>

#include "cardis/types/dictionary/dictionary.h"
#include "commands/arguments/id_arguments.h"
#include "commands/family.h"

namespace cardis::commands::dictionary {
namespace {

using types::Dictionary;

const Dictionary& take_dictionary(Call& call) {
  static const Dictionary kEmpty;
  const auto dictionary = call.find<Dictionary>(call.args.take());
  return dictionary ? *dictionary : kEmpty;
}

/// Call it before each lookup. Now and then it prefetches for the next few.
void look_ahead(const Dictionary& dictionary, Args members, std::size_t index) {
  constexpr std::size_t kBatch = 16;
  if (index % kBatch != 0) return;
  dictionary.prefetch(members.subspan(index, std::min(kBatch, members.size() - index)));
}

void prefetch_first_member(const types::Value& value, Args args) {
  if (const auto* dictionary = value.as<Dictionary>()) dictionary->prefetch(args.subspan(2, 1));
}

void dict_id(Call& call) {
  const std::string_view key = call.args.take();
  const Args members = call.args.take_rest();
  std::ranges::for_each(members, Dictionary::check_member);
  auto dictionary = call.find<Dictionary>(key);
  if (!dictionary) dictionary = call.create<Dictionary>(key);

  Dictionary* edited = nullptr;
  call.reply.array(members.size());
  for (std::size_t i = 0; i < members.size(); ++i) {
    look_ahead(*dictionary, members, i);
    if (edited == nullptr) {
      if (const auto id = dictionary->find(members[i])) {
        call.reply.integer(*id);
        continue;
      }
      dictionary->check_room(members.size() - i);
      dictionary.value = edited = &call.edit(dictionary);  // which may be a copy
    }
    call.reply.integer(edited->assign(members[i]));
  }
}

void dict_find(Call& call) {
  const Dictionary& dictionary = take_dictionary(call);
  const Args members = call.args.take_rest();
  call.reply.array(members.size());
  for (std::size_t i = 0; i < members.size(); ++i) {
    look_ahead(dictionary, members, i);
    const auto id = dictionary.find(members[i]);
    id ? call.reply.integer(*id) : call.reply.null();
  }
}

void dict_member(Call& call) {
  const Dictionary& dictionary = take_dictionary(call);
  call.reply.array(call.args.remaining());
  while (!call.args.empty()) {
    const auto id = take_unsigned<std::uint64_t>(call);
    id < dictionary.size() ? call.reply.bulk(dictionary.member(static_cast<Dictionary::Id>(id)))
                           : call.reply.null();
  }
}

void dict_card(Call& call) { call.reply.integer(take_dictionary(call).size()); }

constexpr Command kRows[] = {
    {"dict.id", -3, kWrite | kDenyOom | kFast, updates(1), dict_id, "key member [member ...]",
     "Returns each member's id, giving new members the next free ones from 0.",
     prefetch_first_member},
    {"dict.find", -3, kReadOnly | kFast, reads(1), dict_find, "key member [member ...]",
     "Returns each member's id, or null if it has none.", prefetch_first_member},
    {"dict.member", -3, kReadOnly | kFast, reads(1), dict_member, "key id [id ...]",
     "Returns each id's member, or null if the id is not assigned."},
    {"dict.card", 2, kReadOnly | kFast, reads(1), dict_card, "key",
     "Counts the ids that a dictionary has assigned."},
};

}  // namespace

Family family() { return {"dictionary", kRows}; }

}  // namespace cardis::commands::dictionary
