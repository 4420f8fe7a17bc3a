#pragma once

#include <cstddef>
#include <span>
#include <stdexcept>
#include <string_view>
#include <utility>

/// Connections. Every byte to or from a client, a replica, a primary or the importer's server goes
/// through a Stream.
namespace cardis::net {

/// Ends one connection. The next may fare better.
struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Owns a file descriptor, or none.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  int get() const { return number_; }

 private:
  int number_;
};

/// The outcome of one read or write. All is zero if the stream was not ready.
struct Transfer {
  std::size_t size = 0;
  /// The peer will send no more.
  bool ended = false;
  /// The errno of a failure.
  int error = 0;
};

/// A connection that never blocks. It has one owner, who may pass it to another thread.
class Stream {
 public:
  Stream() = default;
  explicit Stream(Descriptor socket) : socket_(std::move(socket)) {}

  bool is_open() const { return socket_.get() >= 0; }
  /// For polling and socket options only.
  int descriptor() const { return socket_.get(); }

  Transfer read_some(std::span<char> room);
  Transfer write_some(std::string_view bytes);

 private:
  Descriptor socket_;
};

}  // namespace cardis::net
