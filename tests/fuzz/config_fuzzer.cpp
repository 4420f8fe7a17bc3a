// Configuration text, and CONFIG REWRITE's edit of it. It opens no files.

#include "cardis/base/error.h"
#include "cardis/config/settings.h"
#include "config/loader.h"
#include "config/option.h"
#include "config/rewrite.h"
#include "fuzz.h"

namespace cardis::config {
namespace {

Settings load_without_includes(std::string_view text) {
  Loader loader(Loader::Includes::kSkip);
  loader.load_text(text, "fuzz.conf");
  return loader.settings();
}

void check_rewrite(std::string_view text, const Settings& loaded, const Settings& wanted) {
  const Settings reloaded = load_without_includes(rewrite_text(text, loaded, wanted));
  for (const Option* option : all_options()) {
    fuzz::require(option->field.format(reloaded) == option->field.format(wanted),
                  "a rewritten file loads as the settings it was written from");
  }
}

}  // namespace
}  // namespace cardis::config

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace cardis;
  const std::string_view text = fuzz::as_text(data, size);
  config::Settings loaded;
  try {
    loaded = config::load_without_includes(text);
  } catch (const InvalidInput& error) {
    fuzz::require(std::string_view(error.what()).starts_with("fuzz.conf:"), "errors say where");
    return 0;
  }
  config::check_rewrite(text, loaded, {});
  config::check_rewrite("", {}, loaded);
  return 0;
}
