#pragma once

#include <cstddef>
#include <cstring>
#include <string_view>
#include <utility>

namespace cardis {

/// A queue of bytes in one block: appended at the back, consumed from the front. Unlike
/// std::string it never fills the room it reserves, so it suits reads and encoders.
class Buffer {
 public:
  Buffer() = default;
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    Buffer(std::move(other)).swap(*this);
    return *this;
  }
  ~Buffer();

  std::string_view view() const { return {begin_, size()}; }
  char* data() { return begin_; }
  std::size_t size() const { return static_cast<std::size_t>(end_ - begin_); }
  bool empty() const { return begin_ == end_; }
  std::size_t capacity() const { return static_cast<std::size_t>(limit_ - block_); }
  /// Bytes that can be appended without moving the content.
  std::size_t room() const { return static_cast<std::size_t>(limit_ - end_); }

  /// Returns room for `count` more bytes, to be filled and then claimed with commit().
  char* prepare(std::size_t count) {
    if (room() < count) [[unlikely]] {
      make_room(count);
    }
    return end_;
  }
  void commit(std::size_t count) { end_ += count; }

  /// `bytes` must not point into this buffer.
  void append(std::string_view bytes) {
    if (bytes.empty()) return;
    std::memcpy(prepare(bytes.size()), bytes.data(), bytes.size());
    commit(bytes.size());
  }
  void push_back(char byte) {
    *prepare(1) = byte;
    commit(1);
  }

  void consume(std::size_t count) {
    begin_ += count;
    if (empty()) clear();
  }
  void truncate(std::size_t new_size) { end_ = begin_ + new_size; }
  void clear() { begin_ = end_ = block_; }
  /// Frees the block if the buffer is empty and the block is larger than `keep` bytes.
  void release_above(std::size_t keep) {
    if (empty() && capacity() > keep) *this = Buffer();
  }

  void swap(Buffer& other) noexcept {
    std::swap(block_, other.block_);
    std::swap(begin_, other.begin_);
    std::swap(end_, other.end_);
    std::swap(limit_, other.limit_);
  }

  /// The capacity of all buffers in the process, for memory statistics.
  static std::size_t total_capacity();

 private:
  void make_room(std::size_t count);

  char* block_ = nullptr;
  char* begin_ = nullptr;
  char* end_ = nullptr;
  char* limit_ = nullptr;
};

}  // namespace cardis
