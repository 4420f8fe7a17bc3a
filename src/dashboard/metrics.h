#pragma once

#include <functional>
#include <map>
#include <string>

#include "dashboard/observer.h"
#include "dashboard/query.h"

namespace cardis::dashboard {

using InfoFields = std::map<std::string, std::string, std::less<>>;

/// The fields of INFO for `section`.
InfoFields read_info(Observer& observer, std::string_view section);

/// The server's figures in Prometheus's text format, and the visitors of each `key` parameter.
std::string metrics_text(Observer& observer, const Query& query);

}  // namespace cardis::dashboard
