// The quoting rules that inline commands and configuration files share.

#include "cardis/base/text.h"
#include "fuzz.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace cardis;
  const std::string_view input = fuzz::as_text(data, size);
  if (const auto words = split_words(input)) {
    fuzz::require(words->size() <= size, "every word takes at least one byte");
  }
  fuzz::require(split_words(quote(input)) == std::vector{std::string(input)},
                "quoted bytes read back as one equal word");
  return 0;
}
