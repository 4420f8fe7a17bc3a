#include "cardis/base/glob.h"

#include <algorithm>
#include <array>
#include <bitset>
#include <format>

#include "cardis/base/error.h"

namespace cardis {
namespace {

using ByteSet = std::bitset<256>;

constexpr std::size_t kGlobWordBits = 64;

unsigned char take_pattern_byte(std::string_view& rest) {
  const char byte = rest.front();
  rest.remove_prefix(1);
  return static_cast<unsigned char>(byte);
}

/// Reads the members of a class up to its ']', or to the end of the pattern if there is none.
ByteSet take_class_members(std::string_view& rest) {
  ByteSet members;
  while (!rest.empty()) {
    const unsigned char byte = take_pattern_byte(rest);
    if (byte == ']') break;
    if (byte == '\\' && !rest.empty()) {
      members.set(take_pattern_byte(rest));
    } else if (rest.size() >= 2 && rest.front() == '-') {
      rest.remove_prefix(1);
      const unsigned char other = take_pattern_byte(rest);
      for (unsigned member = std::min(byte, other); member <= std::max(byte, other); ++member) {
        members.set(member);
      }
    } else {
      members.set(byte);
    }
  }
  return members;
}

ByteSet with_both_cases(ByteSet bytes) {
  for (std::size_t lower = 'a', upper = 'A'; lower <= 'z'; ++lower, ++upper) {
    if (bytes[lower] || bytes[upper]) bytes.set(lower).set(upper);
  }
  return bytes;
}

/// Reads one part of a pattern other than a star, and returns the bytes that it accepts.
ByteSet take_glob_position(std::string_view& rest, Glob::Case letter_case) {
  const unsigned char first = take_pattern_byte(rest);
  if (first == '?') return ByteSet().set();
  const bool negated = first == '[' && rest.starts_with('^');
  if (negated) rest.remove_prefix(1);

  ByteSet bytes;
  if (first == '[') {
    bytes = take_class_members(rest);
  } else {
    bytes.set(first == '\\' && !rest.empty() ? take_pattern_byte(rest) : first);
  }
  if (letter_case == Glob::Case::kIgnore) bytes = with_both_cases(bytes);
  return negated ? ~bytes : bytes;
}

}  // namespace

Glob::Glob(std::string_view pattern, Case letter_case) {
  if (pattern.size() > kMaxPatternSize) {
    throw InvalidInput(std::format("pattern is longer than {} bytes", kMaxPatternSize));
  }
  words_ = pattern.size() / kGlobWordBits + 1;
  accepted_.resize(256 * words_);
  starred_.resize(words_);

  while (!pattern.empty()) {
    const std::size_t word = positions_ / kGlobWordBits;
    const Word bit = Word{1} << positions_ % kGlobWordBits;
    if (pattern.front() == '*') {
      pattern.remove_prefix(1);
      starred_[word] |= bit;
      has_star_ = true;
      tail_ = 0;
      continue;
    }
    const ByteSet bytes = take_glob_position(pattern, letter_case);
    for (std::size_t byte = 0; byte < bytes.size(); ++byte) {
      if (bytes[byte]) accepted_[byte * words_ + word] |= bit;
    }
    ++positions_;
    ++(has_star_ ? tail_ : head_);
  }
}

bool Glob::matches(std::string_view text) const {
  if (has_star_ ? text.size() < positions_ : text.size() != positions_) return false;
  const std::size_t tail_start = text.size() - tail_;
  return accepts_run(0, text.substr(0, head_)) &&
         accepts_run(positions_ - tail_, text.substr(tail_start)) &&
         matches_between_stars(text.substr(head_, tail_start - head_));
}

bool Glob::accepts(std::size_t position, char byte) const {
  const Word word = accepted_[static_cast<unsigned char>(byte) * words_ + position / kGlobWordBits];
  return (word >> position % kGlobWordBits & 1) != 0;
}

bool Glob::accepts_run(std::size_t first_position, std::string_view text) const {
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (!accepts(first_position + i, text[i])) return false;
  }
  return true;
}

// Shift-and: bit p of `reached` says that the text so far can bring the pattern up to position p.
// A byte moves each bit on if its position accepts the byte, and a star also keeps it in place.
bool Glob::matches_between_stars(std::string_view text) const {
  const std::size_t goal = positions_ - tail_;
  if (goal == head_) return true;

  const std::size_t first = head_ / kGlobWordBits;
  const std::size_t last = goal / kGlobWordBits;
  std::array<Word, kMaxPatternSize / kGlobWordBits + 1> reached;
  std::fill(reached.begin() + first, reached.begin() + last + 1, 0);
  reached[first] = Word{1} << head_ % kGlobWordBits;

  for (const char byte : text) {
    const Word* accepted = &accepted_[static_cast<unsigned char>(byte) * words_];
    Word carry = 0;
    for (std::size_t word = first; word <= last; ++word) {
      const Word moved = reached[word] & accepted[word];
      reached[word] = (reached[word] & starred_[word]) | moved << 1 | carry;
      carry = moved >> (kGlobWordBits - 1);
    }
    if ((reached[last] >> goal % kGlobWordBits & 1) != 0) return true;
  }
  return false;
}

}  // namespace cardis
