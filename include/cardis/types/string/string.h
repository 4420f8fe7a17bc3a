#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace cardis::types {

/// The bytes of a string value. Short ones live in the object, longer ones in one heap block.
///
/// The block can also hold an annex: a tagged scratch area, where code that interprets the bytes
/// keeps what it has worked out about them. Every ordinary edit drops the annex, so an annex that
/// is present describes the current bytes.
class String {
 public:
  static constexpr std::size_t kInlineCapacity = 23;
  /// Growing beyond this throws InvalidInput.
  static constexpr std::size_t kMaxSize = std::size_t{1} << 31;
  /// No String object ends in this byte, so a union can mark its other members with it.
  static constexpr std::uint8_t kNeverLastByte = 0xfe;

  String() = default;
  explicit String(std::string_view bytes) { assign(bytes); }
  String(String&& other) noexcept : storage_(other.storage_) { other.storage_ = {}; }
  String& operator=(String&& other) noexcept {
    const Storage taken = other.storage_;
    other.storage_ = {};
    if (on_heap()) free_heap();
    storage_ = taken;
    return *this;
  }
  ~String() {
    if (on_heap()) free_heap();
  }

  const char* data() const { return on_heap() ? storage_.heap.data : storage_.local.data; }
  std::size_t size() const { return on_heap() ? storage_.heap.size : local_size(); }
  std::string_view view() const { return {data(), size()}; }
  /// Heap bytes, spare room and annex included.
  std::size_t memory_usage() const { return on_heap() ? storage_.heap.capacity : 0; }

  /// Keeps the block if it suits the new size. `bytes` must not point into this string.
  void assign(std::string_view bytes);
  /// Amortised constant time per byte. `bytes` must not point into this string.
  void append(std::string_view bytes);
  /// New bytes are zero. Growth is amortised, as for append().
  void resize(std::size_t new_size);
  /// Makes this a string of `new_size` unspecified bytes, for the caller to fill.
  char* overwrite(std::size_t new_size, std::size_t room_for_annex = 0);
  char* mutable_data() {
    drop_annex();
    return data_keeping_annex();
  }

  /// Moves the bytes, and any annex, if that helps the block pool to give memory back. Returns
  /// the size of the block moved.
  std::size_t compact();

  /// Zero if there is no annex.
  std::uint8_t annex_tag() const { return on_heap() ? storage_.heap.annex_tag : 0; }
  /// Requires an annex. It is aligned to 8 bytes if its size is a multiple of 8.
  const char* annex() const {
    return storage_.heap.data + storage_.heap.capacity - storage_.heap.annex_size;
  }
  char* annex() { return const_cast<char*>(static_cast<const String*>(this)->annex()); }
  /// Replaces any annex with one of unspecified content, and returns it. It may move the bytes.
  char* attach_annex(std::uint8_t tag, std::uint16_t annex_size);

  /// Edits for the annex's owner, who must keep it true. New bytes are unspecified, and the block
  /// grows only to the next size that the allocator offers.
  char* data_keeping_annex() { return const_cast<char*>(data()); }
  void resize_keeping_annex(std::size_t new_size) {
    if (new_size > room()) [[unlikely]] {
      move_to_block(new_size + annex_size());
    }
    set_size(new_size);
  }

 private:
  struct Heap {
    char* data;
    std::uint32_t size;
    std::uint32_t capacity;
    std::uint16_t annex_size;
    std::uint8_t annex_tag;
    std::uint8_t unused[4];
    std::uint8_t marker;  // kOnHeap
  };
  struct Local {
    char data[kInlineCapacity];
    std::uint8_t size;
  };
  union Storage {
    Local local{};
    Heap heap;
  };
  static constexpr std::uint8_t kOnHeap = 0xff;

  // The last byte tells the two layouts apart.
  std::uint8_t local_size() const {
    return reinterpret_cast<const std::uint8_t*>(&storage_)[kInlineCapacity];
  }
  bool on_heap() const { return local_size() == kOnHeap; }
  std::size_t annex_size() const { return on_heap() ? storage_.heap.annex_size : 0; }
  std::size_t room() const {
    return on_heap() ? storage_.heap.capacity - storage_.heap.annex_size : kInlineCapacity;
  }
  void set_size(std::size_t new_size) {
    if (on_heap()) {
      storage_.heap.size = static_cast<std::uint32_t>(new_size);
    } else {
      storage_.local.size = static_cast<std::uint8_t>(new_size);
    }
  }
  void drop_annex() {
    if (!on_heap()) return;
    storage_.heap.annex_size = 0;
    storage_.heap.annex_tag = 0;
  }

  char* extend(std::size_t count);
  void move_to_block(std::size_t capacity);
  void free_heap() noexcept;

  Storage storage_;
};

static_assert(sizeof(String) == 24);

}  // namespace cardis::types
