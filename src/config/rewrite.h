#pragma once

#include <string>
#include <string_view>

#include "cardis/config/settings.h"

namespace cardis::config {

/// Edits `text`, which loads as `loaded`, so that it loads as `wanted`. Only the lines of options
/// that differ are touched.
std::string rewrite_text(std::string_view text, const Settings& loaded, const Settings& wanted);

/// Does that to a file, atomically. Throws InvalidInput, leaving the file as it was.
void rewrite_file(const std::string& path, const Settings& wanted);

}  // namespace cardis::config
