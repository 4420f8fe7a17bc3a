#include "commands/strings/string_options.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <bit>
#include <format>

namespace cardis::commands::strings {
namespace {

std::optional<Lifetime> eat_lifetime(Arguments& args) {
  if (args.eat("ex")) return Lifetime{kSecondsFromNow, args.take()};
  if (args.eat("px")) return Lifetime{kMillisFromNow, args.take()};
  if (args.eat("exat")) return Lifetime{kUnixSeconds, args.take()};
  if (args.eat("pxat")) return Lifetime{kUnixMillis, args.take()};
  return std::nullopt;
}

/// Returns the option's flag.
Options::Flags take_option(Arguments& args, Options& options) {
  if (const auto lifetime = eat_lifetime(args)) {
    if (options.lifetime && options.lifetime->unit != lifetime->unit) throw syntax_error();
    options.lifetime = lifetime;
    return Options::kLifetime;
  }
  if (args.eat("nx")) return Options::kIfMissing;
  if (args.eat("xx")) return Options::kIfPresent;
  if (args.eat("get")) return Options::kGet;
  if (args.eat("keepttl")) return Options::kKeepTtl;
  if (args.eat("persist")) return Options::kPersist;

  const auto comparison = Comparison::eat(args);
  if (!comparison || options.has(Options::kIfMissing | Options::kIfPresent)) throw syntax_error();
  const Comparison earlier = options.comparison.value_or(*comparison);
  if (earlier.by_digest != comparison->by_digest ||
      earlier.wants_equal != comparison->wants_equal) {
    throw syntax_error();
  }
  options.comparison = comparison;
  return Options::kCompare;
}

}  // namespace

std::string digest_of(std::string_view bytes) {
  return std::format("{:016x}", XXH3_64bits(bytes.data(), bytes.size()));
}

std::optional<Comparison> Comparison::eat(Arguments& args) {
  if (args.eat("ifeq")) return Comparison{false, true, args.take()};
  if (args.eat("ifne")) return Comparison{false, false, args.take()};
  if (args.eat("ifdeq")) return Comparison{true, true, args.take()};
  if (args.eat("ifdne")) return Comparison{true, false, args.take()};
  return std::nullopt;
}

bool Comparison::holds(const types::String* value) const {
  if (value == nullptr) return !wants_equal;
  if (!by_digest) return (value->view() == operand) == wants_equal;
  if (operand.size() != 16) throw CommandError("ERR must be exactly 16 hexadecimal characters");
  return equals_ignoring_case(digest_of(value->view()), operand) == wants_equal;
}

Millis Lifetime::deadline(const Call& call) const {
  const std::int64_t number = to_integer(amount);
  if (number <= 0) throw invalid_expire_time(call);
  return to_deadline(call, number, unit);
}

Options Options::take(Arguments& args, Flags allowed) {
  Options options;
  while (!args.empty()) options.given |= take_option(args, options);
  const auto several = [&](Flags group) { return std::popcount(options.given & group) > 1; };
  if (options.has(~allowed) || several(kIfMissing | kIfPresent) ||
      several(kLifetime | kKeepTtl | kPersist)) {
    throw syntax_error();
  }
  return options;
}

}  // namespace cardis::commands::strings
