#include "importer/text.h"

#include "cardis/base/text.h"

namespace cardis::importer {

bool similar_names(std::string_view a, std::string_view b) {
  const auto skip_filler = [](std::string_view& name) {
    while (!name.empty() && (name[0] == ' ' || name[0] == '_' || name[0] == '-')) {
      name.remove_prefix(1);
    }
  };
  while (true) {
    skip_filler(a);
    skip_filler(b);
    if (a.empty() || b.empty()) return a.empty() && b.empty();
    if (to_lower(a[0]) != to_lower(b[0])) return false;
    a.remove_prefix(1);
    b.remove_prefix(1);
  }
}

std::string excerpt(std::string_view value) {
  constexpr std::size_t kShownBytes = 60;
  return quote(value.substr(0, kShownBytes)) + (value.size() > kShownBytes ? "..." : "");
}

std::string list_names(std::span<const std::string_view> names) {
  constexpr std::size_t kShownNames = 30;
  std::string list;
  for (const std::string_view name : names.first(std::min(names.size(), kShownNames))) {
    if (!list.empty()) list += ", ";
    list += excerpt(name);
  }
  return names.size() > kShownNames ? list + ", ..." : list;
}

}  // namespace cardis::importer
