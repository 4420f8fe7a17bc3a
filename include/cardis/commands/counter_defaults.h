#pragma once

#include "cardis/config/settings.h"
#include "cardis/types/uv/counter.h"

namespace cardis::commands {

/// What the uv-default-* settings ask for. Throws InvalidInput if they are not valid.
types::uv::Options default_counter_options(const config::Settings& settings);

}  // namespace cardis::commands
