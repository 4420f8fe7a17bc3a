#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace cardis::load {

/// The commands of one operation, as words with ";" between commands. A word may hold
/// placeholders, such as `uv:{rand%500+1}`: a source, any number of steps, and a format.
///
///   Sources  i     the operation's number, from 0
///            rand  a random number, the same throughout one operation
///            new   a number that no other placeholder gives, with this seed or another
///   Steps    +N *N /N %N, and ~N for a rank below N with a long (Zipf) tail; left to right
///   Formats  :uuid, or :N for N hexadecimal digits; decimal if there is none
class RequestTemplate {
 public:
  /// Throws InvalidInput.
  RequestTemplate(std::span<const std::string_view> words, std::uint64_t seed);

  std::size_t command_count() const { return commands_.size(); }
  /// Appends operation `number` to `out` in RESP.
  void render(std::uint64_t number, std::string& out);

 private:
  enum class Source { kNone, kNumber, kRandom, kNew };
  struct Step {
    char symbol;
    std::uint64_t operand;
  };
  /// Literal text and the placeholder after it, if any.
  struct Piece {
    std::string text;
    Source source = Source::kNone;
    std::vector<Step> steps;
    std::size_t hex_digits = 0;
    bool uuid = false;
  };
  using Word = std::vector<Piece>;

  static Word parse_word(std::string_view text);
  static void parse_placeholder(std::string_view text, Piece& piece);
  std::uint64_t evaluate(const Piece& piece, std::uint64_t number);
  std::uint64_t zipf_rank(std::uint64_t random, std::uint64_t ranks);

  std::vector<std::vector<Word>> commands_;
  std::uint64_t seed_;
  std::uint64_t next_new_;
  std::map<std::uint64_t, std::vector<double>> zipf_totals_;
  std::string word_;
};

}  // namespace cardis::load
