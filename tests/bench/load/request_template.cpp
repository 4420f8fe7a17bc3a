#include "request_template.h"

#include <algorithm>

#include "cardis/base/error.h"
#include "cardis/base/text.h"

namespace cardis::load {
namespace {

constexpr std::string_view kStepSymbols = "+*/%~";
constexpr std::uint64_t kNewNumbersPerSeed = 1'000'000'000;

/// The SplitMix64 finaliser: a bijection, so distinct numbers stay distinct.
std::uint64_t scramble(std::uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

std::uint64_t parse_operand(std::string_view text) {
  const auto value = parse_integer<std::uint64_t>(text);
  if (!value) throw InvalidInput("not a number in a placeholder: " + quote(text));
  return *value;
}

void append_hex(std::uint64_t value, std::size_t digits, std::string& out) {
  for (std::size_t i = 0; i < digits; ++i) {
    if (i % 16 == 0) value = scramble(value + 1);
    out += "0123456789abcdef"[(value >> (i % 16 * 4)) & 15];
  }
}

void append_uuid(std::uint64_t value, std::string& out) {
  const std::size_t start = out.size();
  append_hex(value, 32, out);
  for (const std::size_t dash : {8, 13, 18, 23}) out.insert(start + dash, 1, '-');
}

void append_header(char marker, std::size_t length, std::string& out) {
  out.append(1, marker).append(std::to_string(length)).append("\r\n");
}

}  // namespace

RequestTemplate::RequestTemplate(std::span<const std::string_view> words, std::uint64_t seed)
    : commands_(1), seed_(seed), next_new_((seed + 1) * kNewNumbersPerSeed) {
  for (const std::string_view word : words) {
    if (word == ";") {
      commands_.emplace_back();
    } else {
      commands_.back().push_back(parse_word(word));
    }
  }
  if (std::ranges::any_of(commands_, &std::vector<Word>::empty)) {
    throw InvalidInput("the template has an empty command");
  }
}

RequestTemplate::Word RequestTemplate::parse_word(std::string_view text) {
  Word word;
  while (!text.empty()) {
    const std::size_t open = text.find('{');
    word.push_back({.text = std::string(text.substr(0, open))});
    if (open == std::string_view::npos) break;
    const std::size_t close = text.find('}', open);
    if (close == std::string_view::npos) throw InvalidInput("unclosed placeholder: " + quote(text));
    parse_placeholder(text.substr(open + 1, close - open - 1), word.back());
    text.remove_prefix(close + 1);
  }
  return word;
}

void RequestTemplate::parse_placeholder(std::string_view text, Piece& piece) {
  if (const std::size_t colon = text.find(':'); colon != std::string_view::npos) {
    const std::string_view format = text.substr(colon + 1);
    piece.uuid = format == "uuid";
    if (!piece.uuid) piece.hex_digits = parse_operand(format);
    text = text.substr(0, colon);
  }
  std::size_t at = text.find_first_of(kStepSymbols);
  const std::string_view source = text.substr(0, at);
  if (source == "i") {
    piece.source = Source::kNumber;
  } else if (source == "rand") {
    piece.source = Source::kRandom;
  } else if (source == "new") {
    piece.source = Source::kNew;
  } else {
    throw InvalidInput("unknown placeholder: " + quote(text));
  }
  while (at != std::string_view::npos) {
    const std::size_t next = text.find_first_of(kStepSymbols, at + 1);
    const Step step{text[at], parse_operand(text.substr(at + 1, next - at - 1))};
    if (step.operand == 0 && step.symbol != '+') throw InvalidInput("zero in " + quote(text));
    piece.steps.push_back(step);
    at = next;
  }
}

void RequestTemplate::render(std::uint64_t number, std::string& out) {
  for (const auto& command : commands_) {
    append_header('*', command.size(), out);
    for (const Word& word : command) {
      word_.clear();
      for (const Piece& piece : word) {
        word_ += piece.text;
        if (piece.source == Source::kNone) continue;
        const std::uint64_t value = evaluate(piece, number);
        if (piece.uuid) {
          append_uuid(value, word_);
        } else if (piece.hex_digits > 0) {
          append_hex(value, piece.hex_digits, word_);
        } else {
          word_ += std::to_string(value);
        }
      }
      append_header('$', word_.size(), out);
      out.append(word_).append("\r\n");
    }
  }
}

std::uint64_t RequestTemplate::evaluate(const Piece& piece, std::uint64_t number) {
  std::uint64_t value = number;
  if (piece.source == Source::kRandom) value = scramble(scramble(seed_ + 1) + number);
  if (piece.source == Source::kNew) value = next_new_++;
  for (const auto [symbol, operand] : piece.steps) {
    switch (symbol) {
      case '+':
        value += operand;
        break;
      case '*':
        value *= operand;
        break;
      case '/':
        value /= operand;
        break;
      case '%':
        value %= operand;
        break;
      default:
        value = zipf_rank(value, operand);
    }
  }
  return value;
}

std::uint64_t RequestTemplate::zipf_rank(std::uint64_t random, std::uint64_t ranks) {
  std::vector<double>& totals = zipf_totals_[ranks];
  for (double total = 0; totals.size() < ranks; totals.push_back(total)) {
    total += 1 / static_cast<double>(totals.size() + 1);
  }
  const double point = static_cast<double>(scramble(random) >> 11) * 0x1p-53 * totals.back();
  return static_cast<std::uint64_t>(std::ranges::lower_bound(totals, point) - totals.begin());
}

}  // namespace cardis::load
