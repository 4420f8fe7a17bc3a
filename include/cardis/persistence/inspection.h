#pragma once

#include <string>
#include <string_view>

#include "cardis/base/file_system.h"
#include "cardis/base/function_ref.h"
#include "cardis/engine/instance.h"

/// Work on the data directory of a server that is not running. Each function takes a new instance
/// with that server's settings, prints its findings a line at a time, and changes nothing there.
namespace cardis::persistence {

using PrintLine = FunctionRef<void(std::string_view line)>;

/// Reads every file to its end. Throws InvalidInput, as start-up would, if the server would refuse
/// the directory. Returns false if it would start, but a file that it does not need is damaged.
bool check_directory(engine::Instance& instance, FileSystem& files, PrintLine print);

/// Loads all that can be read, passing over damage, and writes it as a snapshot into `destination`,
/// which must be empty or missing.
void salvage_directory(engine::Instance& instance, FileSystem& files,
                       const std::string& destination, PrintLine print);

}  // namespace cardis::persistence
