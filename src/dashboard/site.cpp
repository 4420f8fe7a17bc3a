#include "dashboard/site.h"

#include <array>

#include "cardis/base/error.h"
#include "cardis/base/log.h"
#include "cardis/base/text.h"
#include "dashboard/access.h"
#include "dashboard/api.h"
#include "dashboard/assets.h"
#include "dashboard/metrics.h"
#include "dashboard/query.h"

namespace cardis::dashboard {
namespace {

constexpr std::string_view kJson = "application/json";
constexpr std::string_view kCsv = "text/csv; charset=utf-8";

struct Route {
  std::string_view path;
  std::string_view content_type;
  std::string (*answer)(Observer&, const Query&);
};

constexpr std::array kRoutes = {
    Route{"/api/keys", kJson, keys_json},
    Route{"/api/key", kJson, key_json},
    Route{"/api/cohorts", kJson, cohorts_json},
    Route{"/api/overlap", kJson, overlap_json},
    Route{"/api/server", kJson, server_json},
    Route{"/api/visitors.csv", kCsv, visitors_csv},
    Route{"/metrics", "text/plain; version=0.0.4; charset=utf-8", metrics_text},
};

std::string_view asset_type(std::string_view name) {
  if (name.ends_with(".html")) return "text/html; charset=utf-8";
  if (name.ends_with(".css")) return "text/css; charset=utf-8";
  if (name.ends_with(".svg")) return "image/svg+xml";
  return "text/javascript; charset=utf-8";
}

Response serve_asset(std::string_view path) {
  if (path == "/") path = "/index.html";
  for (const Asset& asset : assets()) {
    if (path.starts_with('/') && path.substr(1) == asset.name) {
      return {Status::kOk, asset_type(asset.name), std::string(asset.content)};
    }
  }
  throw Refusal(Status::kNotFound, "There is no such page.");
}

Response failure_response(Status status, std::string_view message) {
  Response response{status, kPlainText, std::string(message) + '\n'};
  if (status == Status::kUnauthorized) {
    response.headers.emplace_back("WWW-Authenticate", R"(Basic realm="Cardis", charset="UTF-8")");
  }
  if (status == Status::kMethodNotAllowed) response.headers.emplace_back("Allow", "GET, HEAD");
  return response;
}

void add_protective_headers(Response& response) {
  response.headers.insert(
      response.headers.end(),
      {{"Content-Security-Policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"},
       {"X-Content-Type-Options", "nosniff"},
       {"Cross-Origin-Resource-Policy", "same-origin"},
       {"Referrer-Policy", "no-referrer"},
       {"Cache-Control", "no-store"}});
}

}  // namespace

Response Site::respond(const Request& request) {
  observer_.start_over();
  Response response;
  try {
    response = route(request);
  } catch (const Refusal& refusal) {
    response = failure_response(refusal.status(), refusal.what());
  } catch (const InvalidInput& error) {
    response = failure_response(Status::kBadRequest, error.what());
  } catch (const std::exception& error) {
    log::warning("The dashboard failed on {}: {}", quote(request.target), error.what());
    response = failure_response(Status::kInternalError, "The server's log has the cause.");
  }
  // Even a refusal, such as "no such key", can reflect a write.
  if (!observer_.commit_observed()) {
    response = failure_response(Status::kUnavailable, "The write log is failing.");
  }
  add_protective_headers(response);
  return response;
}

Response Site::route(const Request& request) {
  if (request.method != "GET" && request.method != "HEAD") {
    throw Refusal(Status::kMethodNotAllowed, "The dashboard is read-only.");
  }
  const std::size_t mark = request.target.find('?');
  const std::string_view path = request.target.substr(0, mark);
  const auto settings = instance_.config.current();
  check_peer(request, *settings);
  if (path == "/healthz") {
    if (const auto verdict = health_.check(); !verdict) {
      throw Refusal(Status::kUnavailable, verdict.error());
    }
    return {.body = "ok\n"};
  }
  check_host(request, *settings);
  authenticate(request, *settings, observer_);

  for (const Route& route : kRoutes) {
    if (route.path != path) continue;
    check_not_cross_site(request);
    const Query query(mark == std::string_view::npos ? "" : request.target.substr(mark + 1));
    if (const auto database = query.find("db")) observer_.call({"SELECT", *database});
    return {Status::kOk, route.content_type, route.answer(observer_, query)};
  }
  return serve_asset(path);
}

}  // namespace cardis::dashboard
