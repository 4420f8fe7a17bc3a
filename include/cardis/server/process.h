#pragma once

#include <span>
#include <string>
#include <string_view>

#include "cardis/net/stream.h"

/// The server as a Unix process.
namespace cardis::server {

/// Keeps the process alive when its terminal closes or a log rotator sends SIGHUP, and turns the
/// signals of a broken pipe and of a file-size limit into errors that writes return.
void ignore_harmless_signals();

/// Overwrites these parts of main()'s arguments, which any user can read in the process list.
void hide_from_process_list(std::span<const std::string_view> parts);

/// Detaches from the terminal. Call it before any thread starts.
void daemonize();

/// A file that holds the process id for as long as the object lives. An empty path means none. The
/// file of another running server is left alone.
class PidFile {
 public:
  explicit PidFile(std::string path);
  PidFile(const PidFile&) = delete;
  ~PidFile();

 private:
  std::string path_;
  net::Descriptor locked_;
};

}  // namespace cardis::server
