#pragma once

#include <cstddef>
#include <string>

/// The server as a Unix process.
namespace cardis::server {

/// The cores that this process may run on.
std::size_t available_cores();

/// Raises the limit on open files as far as it goes, and returns it.
std::size_t raise_descriptor_limit();

/// Turns the signals of a broken pipe and of a file-size limit into errors that writes return.
void ignore_write_signals();

/// Detaches from the terminal. Call it before any thread starts.
void daemonize();

/// A file that holds the process id for as long as the object lives. An empty path means none.
class PidFile {
 public:
  explicit PidFile(std::string path);
  PidFile(const PidFile&) = delete;
  ~PidFile();

 private:
  std::string path_;
};

}  // namespace cardis::server
