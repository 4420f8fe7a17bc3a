// zlib's gzread() would be shorter, but it waits until its buffer is full, and passes over whatever
// follows the last member without a word.

#include "importer/input.h"

#include <zlib.h>

#include <algorithm>
#include <new>

#include "cardis/base/error.h"

namespace cardis::importer {
namespace {

constexpr std::size_t kReadAheadBytes = 64 * 1024;
constexpr int kGzipWindowBits = 16 + MAX_WBITS;

void destroy_stream(z_stream* stream) {
  ::inflateEnd(stream);
  delete stream;
}

}  // namespace

Input::Input(Source& source) : source_(source), stream_(new z_stream{}, destroy_stream) {
  if (::inflateInit2(stream_.get(), kGzipWindowBits) != Z_OK) throw std::bad_alloc();
}

std::size_t Input::read(std::span<char> destination) {
  if (state_ == State::kStart) state_ = at_gzip_member() ? State::kInMember : State::kPlain;
  if (state_ == State::kPlain) return copy(destination);
  while (state_ == State::kInMember || start_next_member()) {
    if (const std::size_t count = unpack(destination)) return count;
    if (state_ == State::kInMember && !read_ahead()) {
      throw InvalidInput("the gzip data is cut short");
    }
  }
  return 0;
}

bool Input::read_ahead() {
  if (source_ended_) return false;
  const std::size_t count = source_.read({ahead_.prepare(kReadAheadBytes), kReadAheadBytes});
  ahead_.commit(count);
  source_ended_ = count == 0;
  return count > 0;
}

bool Input::at_gzip_member() {
  while (ahead_.size() < kGzipMagic.size()) {
    if (!read_ahead()) return false;
  }
  return ahead_.view().starts_with(kGzipMagic);
}

std::size_t Input::copy(std::span<char> destination) {
  if (ahead_.empty()) return source_ended_ ? 0 : source_.read(destination);
  const std::size_t count = ahead_.view().copy(destination.data(), destination.size());
  ahead_.consume(count);
  return count;
}

std::size_t Input::unpack(std::span<char> destination) {
  stream_->next_in = reinterpret_cast<Bytef*>(ahead_.data());
  stream_->avail_in = static_cast<uInt>(ahead_.size());
  stream_->next_out = reinterpret_cast<Bytef*>(destination.data());
  stream_->avail_out = static_cast<uInt>(destination.size());
  const int result = ::inflate(stream_.get(), Z_NO_FLUSH);
  ahead_.consume(ahead_.size() - stream_->avail_in);
  if (result == Z_MEM_ERROR) throw std::bad_alloc();
  if (result == Z_STREAM_END) {
    state_ = State::kAfterMember;
  } else if (result != Z_OK && result != Z_BUF_ERROR) {
    throw InvalidInput("the gzip data is damaged");
  }
  return destination.size() - stream_->avail_out;
}

bool Input::start_next_member() {
  do {  // Zeros pad a file to a whole block.
    ahead_.consume(std::min(ahead_.view().find_first_not_of('\0'), ahead_.size()));
  } while (ahead_.empty() && read_ahead());
  if (ahead_.empty()) return false;
  if (!at_gzip_member()) {
    throw InvalidInput(
        "other data follows the gzip data; name each file instead of joining them, or pipe this "
        "one through zcat -f");
  }
  ::inflateReset(stream_.get());
  state_ = State::kInMember;
  return true;
}

}  // namespace cardis::importer
