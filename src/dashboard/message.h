#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace cardis::dashboard {

/// What the site needs to know of a request. An absent header is empty.
struct Request {
  std::string_view method = "GET";
  std::string_view target;
  std::string_view host;
  std::string_view authorization;
  std::string_view fetch_site;  ///< Sec-Fetch-Site, with which browsers say who is asking.
  bool from_this_machine = false;
};

enum class Status : unsigned {
  kOk = 200,
  kBadRequest = 400,
  kUnauthorized = 401,
  kForbidden = 403,
  kNotFound = 404,
  kMethodNotAllowed = 405,
  kMisdirected = 421,
  kHeadersTooLarge = 431,
  kInternalError = 500,
  kUnavailable = 503,
};

inline constexpr std::string_view kPlainText = "text/plain; charset=utf-8";

struct Response {
  Status status = Status::kOk;
  std::string_view content_type = kPlainText;
  std::string body;
  std::vector<std::pair<std::string_view, std::string_view>> headers;
};

/// Ends a request with a status, and a message for the user.
class Refusal : public std::runtime_error {
 public:
  Refusal(Status status, const std::string& message) : runtime_error(message), status_(status) {}

  Status status() const { return status_; }

 private:
  Status status_;
};

}  // namespace cardis::dashboard
