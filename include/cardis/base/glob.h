#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace cardis {

/// A pattern in the language of KEYS and SCAN: `*`, `?`, `[abc]`, `[^a-c]`, and `\` to take the
/// next byte literally. Every string is a valid pattern. Compile it once and match many texts; a
/// match costs at most text length x pattern length / 64 steps.
class Glob {
 public:
  enum class Case { kSensitive, kIgnore };

  /// The longest pattern taken, which bounds the work for each byte of text.
  static constexpr std::size_t kMaxPatternSize = 16 * 1024;

  /// Throws InvalidInput if the pattern is too long.
  explicit Glob(std::string_view pattern, Case letter_case = Case::kSensitive);

  bool matches(std::string_view text) const;

 private:
  using Word = std::uint64_t;

  /// A position is a part of the pattern that takes exactly one byte.
  bool accepts(std::size_t position, char byte) const;
  bool accepts_run(std::size_t first_position, std::string_view text) const;
  bool matches_between_stars(std::string_view text) const;

  std::size_t positions_ = 0;
  std::size_t head_ = 0;  // Positions before the first star.
  std::size_t tail_ = 0;  // Positions after the last star.
  bool has_star_ = false;
  std::size_t words_ = 0;
  std::vector<Word> accepted_;  // For each byte value, `words_` words with a bit per position.
  std::vector<Word> starred_;   // A bit for each position that follows a star.
};

}  // namespace cardis
