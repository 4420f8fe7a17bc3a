#include "cardis/resp/request.h"

#include "cardis/resp/encoding.h"

namespace cardis::resp {

void append_command(Buffer& out, Args args) {
  std::size_t most = kLongestHeader;
  for (const std::string_view arg : args) most += most_bulk_bytes(arg);

  char* const start = out.prepare(most);
  char* end = encode_header(start, '*', std::ssize(args));
  for (const std::string_view arg : args) end = encode_bulk(end, arg);
  out.commit(static_cast<std::size_t>(end - start));
}

OwnedRequest::OwnedRequest(Args args) {
  std::size_t most_bytes = kLongestHeader;
  for (const std::string_view arg : args) most_bytes += most_bulk_bytes(arg);
  char* const start = wire_.prepare(most_bytes);
  char* end = encode_header(start, '*', std::ssize(args));
  args_.reserve(args.size());
  for (const std::string_view arg : args) {
    end = encode_bulk(end, arg);
    args_.emplace_back(end - 2 - arg.size(), arg.size());
  }
  wire_.commit(static_cast<std::size_t>(end - start));
}

}  // namespace cardis::resp
