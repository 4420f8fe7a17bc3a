#pragma once

#include <cstddef>

#include "cardis/config/config.h"

namespace cardis::server {

/// Raises the limit on open files as far as it goes. If `maxclients` connections would still leave
/// the server unable to open its data files, lowers that setting and says so in the log. While the
/// result lives, CONFIG SET cannot raise it beyond what fits.
[[nodiscard]] config::Config::Subscription fit_clients_to_descriptors(config::Config& config,
                                                                      std::size_t loops);

}  // namespace cardis::server
