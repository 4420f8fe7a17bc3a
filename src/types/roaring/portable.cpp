#include "types/roaring/portable.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <ranges>
#include <string>
#include <utility>
#include <vector>

#include "cardis/base/bytes.h"
#include "cardis/base/error.h"

namespace cardis::types::portable {
namespace {

constexpr std::uint32_t kPlainCookie = 12346;
constexpr std::uint16_t kRunsCookie = 12347;
constexpr std::uint32_t kSpan = 1 << 16;
constexpr std::uint32_t kMaxArraySize = 4096;
constexpr std::size_t kBitsetBytes = kSpan / 8;

Form plain_form(std::uint32_t size) { return size <= kMaxArraySize ? Form::kArray : Form::kBitset; }
std::size_t plain_bytes(std::uint32_t size) {
  return std::min<std::size_t>(2 * size, kBitsetBytes);
}
bool has_offsets(bool has_runs, std::size_t count) { return !has_runs || count >= 4; }

template <class Number>
Number number_at(std::string_view bytes, std::size_t index) {
  return load_le<Number>(bytes.data() + index * sizeof(Number));
}
std::uint32_t u16_at(std::string_view bytes, std::size_t index) {
  return number_at<std::uint16_t>(bytes, index);
}

template <class Number>
void append_number(Buffer& out, std::size_t value) {
  store_le(out.prepare(sizeof(Number)), static_cast<Number>(value));
  out.commit(sizeof(Number));
}

/// Splits off one bitmap and checks its header, but not what its containers hold.
std::vector<Container> take_containers(std::string_view& rest) {
  const std::size_t available = rest.size();
  const auto cookie = number_at<std::uint32_t>(take(rest, 4), 0);
  const bool has_runs = (cookie & 0xffff) == kRunsCookie;
  if (!has_runs && cookie != kPlainCookie) refuse("it does not start with a Roaring cookie");
  const std::size_t count =
      has_runs ? (cookie >> 16) + 1 : number_at<std::uint32_t>(take(rest, 4), 0);
  const std::string_view run_flags = take(rest, has_runs ? (count + 7) / 8 : 0);
  const std::string_view heads = take(rest, 4 * count);
  const std::string_view offsets = take(rest, has_offsets(has_runs, count) ? 4 * count : 0);

  std::vector<Container> containers;
  for (std::size_t i = 0; i < count; ++i) {
    const auto key = number_at<std::uint16_t>(heads, 2 * i);
    const std::uint32_t size = u16_at(heads, 2 * i + 1) + 1;
    if (i > 0 && key <= containers.back().key) refuse("containers are out of order");
    if (!offsets.empty() && number_at<std::uint32_t>(offsets, i) != available - rest.size()) {
      refuse("a container is not at its offset");
    }
    if (has_runs && (run_flags[i / 8] >> i % 8 & 1) != 0) {
      const std::size_t runs = u16_at(take(rest, 2), 0);
      containers.push_back({key, size, Form::kRuns, take(rest, 4 * runs)});
    } else {
      containers.push_back({key, size, plain_form(size), take(rest, plain_bytes(size))});
    }
  }
  return containers;
}

/// Counts a container's ids, and checks their order.
std::uint32_t checked_size(const Container& container) {
  const std::string_view body = container.body;
  std::uint32_t size = 0;
  if (container.form == Form::kBitset) {
    for (std::size_t i = 0; i < kBitsetBytes / 8; ++i) {
      size += std::popcount(number_at<std::uint64_t>(body, i));
    }
  } else if (container.form == Form::kArray) {
    for (size = 1; size < body.size() / 2; ++size) {
      if (u16_at(body, size - 1) >= u16_at(body, size)) refuse("ids are out of order");
    }
  } else {
    std::uint32_t end = 0;
    for (std::size_t i = 0; i < body.size() / 2; i += 2) {
      const std::uint32_t start = u16_at(body, i);
      if (i > 0 && start <= end) refuse("runs touch or are out of order");
      end = start + u16_at(body, i + 1) + 1;
      if (end > kSpan) refuse("a run leaves its container");
      size += end - start;
    }
  }
  return size;
}

/// Calls `visit` with each position where membership changes: a run's start, then its end.
template <class Visit>
void for_each_edge(const Container& container, const Visit& visit) {
  const std::string_view body = container.body;
  if (container.form == Form::kBitset) {
    std::uint64_t carry = 0;
    for (std::uint32_t i = 0; i < kBitsetBytes / 8; ++i) {
      const auto word = number_at<std::uint64_t>(body, i);
      for (std::uint64_t edges = word ^ (word << 1 | carry); edges != 0; edges &= edges - 1) {
        visit(64 * i + std::countr_zero(edges));
      }
      carry = word >> 63;
    }
    if (carry != 0) visit(kSpan);
  } else {
    for (std::uint32_t i = 0; i < container.size; ++i) {
      const std::uint32_t id = u16_at(body, i);
      if (i == 0 || u16_at(body, i - 1) + 1 != id) visit(id);
      if (i + 1 == container.size || u16_at(body, i + 1) != id + 1) visit(id + 1);
    }
  }
}

/// Gives up on a bitset once the runs would be larger than it.
std::size_t count_runs(const Container& container) {
  const std::string_view body = container.body;
  if (container.form == Form::kRuns) return body.size() / 4;
  std::size_t runs = 0;
  if (container.form == Form::kBitset) {
    std::uint64_t carry = 0;
    for (std::size_t i = 0; i < kBitsetBytes / 8 && 4 * runs < kBitsetBytes; ++i) {
      const auto word = number_at<std::uint64_t>(body, i);
      runs += std::popcount(word & ~(word << 1 | carry));
      carry = word >> 63;
    }
    return runs;
  }
  for (std::size_t i = 1; i < container.size; ++i) {
    runs += u16_at(body, i - 1) + 1 != u16_at(body, i);
  }
  return runs + 1;
}

void append_as_runs(Buffer& out, const Container& container, std::size_t runs) {
  append_number<std::uint16_t>(out, runs);
  if (container.form == Form::kRuns) return out.append(container.body);
  bool inside = false;
  std::uint32_t previous = 0;
  for_each_edge(container, [&](std::uint32_t edge) {
    append_number<std::uint16_t>(out, inside ? edge - previous - 1 : edge);
    inside = !inside;
    previous = edge;
  });
}

void append_runs_as_plain(Buffer& out, const Container& container) {
  const std::size_t bytes = plain_bytes(container.size);
  const bool array = plain_form(container.size) == Form::kArray;
  char* const body = out.prepare(bytes);
  std::memset(body, 0, bytes);
  std::size_t written = 0;
  for (std::size_t i = 0; i < container.body.size() / 2; i += 2) {
    const std::uint32_t start = u16_at(container.body, i);
    for (std::uint32_t id = start; id <= start + u16_at(container.body, i + 1); ++id) {
      if (array) {
        store_le(body + 2 * written++, static_cast<std::uint16_t>(id));
      } else {
        body[id / 8] = static_cast<char>(body[id / 8] | 1 << id % 8);
      }
    }
  }
  out.commit(bytes);
}

}  // namespace

void refuse(std::string_view cause) {
  throw InvalidInput("invalid Roaring bitmap: " + std::string(cause));
}

std::string_view take(std::string_view& rest, std::size_t size) {
  if (size > rest.size()) refuse("it ends too soon");
  const std::string_view taken = rest.substr(0, size);
  rest.remove_prefix(size);
  return taken;
}

std::size_t validate(std::string_view bytes) {
  std::string_view rest = bytes;
  for (const Container& container : take_containers(rest)) {
    if (checked_size(container) != container.size) refuse("a container's size is not as declared");
  }
  return bytes.size() - rest.size();
}

std::size_t Writer::Planned::bytes() const {
  return runs > 0 ? 2 + 4 * runs : plain_bytes(container.size);
}

void Writer::add(const Container& container) {
  Planned planned{container, count_runs(container)};
  if (planned.bytes() >= plain_bytes(container.size)) planned.runs = 0;
  planned_.push_back(planned);
  body_bytes_ += planned.bytes();
  has_runs_ |= planned.runs > 0;
}

std::size_t Writer::header_size() const {
  const std::size_t count = planned_.size();
  return 4 + (has_runs_ ? (count + 7) / 8 : 4) + (has_offsets(has_runs_, count) ? 8 : 4) * count;
}

void Writer::append_header(Buffer& out) const {
  const std::size_t count = planned_.size();
  if (has_runs_) {
    append_number<std::uint32_t>(out, (count - 1) << 16 | kRunsCookie);
    for (const auto eight : planned_ | std::views::chunk(8)) {
      unsigned flags = 0;
      for (const auto [bit, planned] : std::views::enumerate(eight)) {
        flags |= (planned.runs > 0 ? 1U : 0U) << bit;
      }
      append_number<std::uint8_t>(out, flags);
    }
  } else {
    append_number<std::uint32_t>(out, kPlainCookie);
    append_number<std::uint32_t>(out, count);
  }
  for (const auto& [container, runs] : planned_) {
    append_number<std::uint32_t>(out, (container.size - 1) << 16 | container.key);
  }
  if (!has_offsets(has_runs_, count)) return;
  std::size_t offset = header_size();
  for (const Planned& planned : planned_) {
    append_number<std::uint32_t>(out, std::exchange(offset, offset + planned.bytes()));
  }
}

void Writer::write(FunctionRef<void(std::string_view)> sink) const {
  Buffer piece;
  append_header(piece);
  sink(piece.view());
  for (const auto& [container, runs] : planned_) {
    if (runs == 0 && container.form != Form::kRuns) {
      sink(container.body);
      continue;
    }
    piece.clear();
    runs > 0 ? append_as_runs(piece, container, runs) : append_runs_as_plain(piece, container);
    sink(piece.view());
  }
}

}  // namespace cardis::types::portable
