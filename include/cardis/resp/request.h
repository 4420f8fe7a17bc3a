#pragma once

#include <cstddef>
#include <initializer_list>
#include <span>
#include <string_view>
#include <vector>

#include "cardis/base/buffer.h"

namespace cardis::resp {

/// A command's name followed by its arguments.
using Args = std::span<const std::string_view>;

/// One request, as views into bytes that someone else owns.
struct Request {
  /// Empty for a blank line or an empty array, which get no reply.
  Args args;
  /// The request as a RESP array, even if it came inline. `args` point into it.
  std::string_view wire;
  /// How many bytes of input it took.
  std::size_t input_size = 0;
};

/// Appends `args` as a RESP array of bulk strings.
void append_command(Buffer& out, Args args);
inline void append_command(Buffer& out, std::initializer_list<std::string_view> args) {
  append_command(out, Args(args.begin(), args.size()));
}

/// A request that holds its own bytes.
class OwnedRequest {
 public:
  explicit OwnedRequest(Args args);

  Request get() const { return {args_, wire_.view(), wire_.size()}; }

 private:
  Buffer wire_;
  std::vector<std::string_view> args_;
};

}  // namespace cardis::resp
