#pragma once

#include <string>

#include "dashboard/observer.h"
#include "dashboard/query.h"

/// What the page asks for. page/api.js describes each answer.
namespace cardis::dashboard {

/// Parameters: `q` and `cursor`.
std::string keys_json(Observer& observer, const Query& query);
std::string server_json(Observer& observer, const Query& query);

// Parameters: `key`, and for a counter `from` and `to`, or `days`.
std::string key_json(Observer& observer, const Query& query);
std::string cohorts_json(Observer& observer, const Query& query);
/// Also takes `other`, a key of the same kind.
std::string overlap_json(Observer& observer, const Query& query);
std::string visitors_csv(Observer& observer, const Query& query);

}  // namespace cardis::dashboard
