#include "cardis/commands/counter_defaults.h"

#include <string>

#include "cardis/base/error.h"

namespace cardis::commands {

types::uv::Options default_counter_options(const config::Settings& settings) {
  try {
    types::uv::Options options{
        .bucket = types::uv::parse_duration(settings.uv_default_bucket),
        .zone = types::uv::Zone::named(settings.uv_default_tz),
        .retention = types::uv::parse_retention(settings.uv_default_retention),
        .precision = static_cast<int>(settings.uv_default_precision)};
    options.validate_choice();
    return options;
  } catch (const InvalidInput& error) {
    throw InvalidInput(std::string("in the uv-default settings, ") + error.what());
  }
}

}  // namespace cardis::commands
