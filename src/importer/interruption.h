#pragma once

#include <exception>

namespace cardis::importer {

/// Thrown in place of reading on, once a signal has asked the import to stop.
struct Interrupted : std::exception {};

/// From now on SIGINT, SIGTERM and SIGHUP are only noted, and a closed output ends nothing. A
/// signal that the process was started to ignore, as by nohup, stays ignored.
void catch_interruptions();
/// The signal that asked the import to stop, or 0.
int interruption();

}  // namespace cardis::importer
