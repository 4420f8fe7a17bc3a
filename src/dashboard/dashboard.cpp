// The only file that includes Boost.Beast, which is slow to compile.

#include "cardis/dashboard/dashboard.h"

#include <algorithm>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <list>
#include <optional>
#include <thread>

#include "cardis/base/log.h"
#include "cardis/net/endpoints.h"
#include "cardis/net/listener.h"
#include "dashboard/access.h"
#include "dashboard/site.h"

namespace cardis::dashboard {
namespace {

namespace asio = boost::asio;
namespace wire = boost::beast::http;
using net::Acceptor;
using net::ErrorCode;
using net::Listener;
using net::Protocol;
using net::Socket;
using net::Timer;

constexpr std::size_t kMostConnections = 64;
constexpr std::uint32_t kMostRequestBytes = 32 * 1024;
/// For a whole request to arrive, and again for a whole response to leave.
constexpr std::chrono::seconds kPatience{10};

/// One connection. Its pending reads and writes own it.
class Conversation : public std::enable_shared_from_this<Conversation> {
 public:
  Conversation(Socket socket, Site& site, std::size_t& open_count)
      : socket_(std::move(socket)),
        deadline_(socket_.get_executor()),
        site_(site),
        open_count_(open_count) {
    ++open_count_;
  }
  Conversation(const Conversation&) = delete;
  ~Conversation() { --open_count_; }

  void read() {
    parser_.emplace().header_limit(kMostRequestBytes);
    restart_deadline();
    wire::async_read_header(socket_, input_, *parser_, then(&Conversation::answer));
  }

 private:
  using Handler = std::function<void(ErrorCode, std::size_t)>;

  Handler then(void (Conversation::*step)(ErrorCode)) {
    return
        [self = shared_from_this(), step](ErrorCode error, std::size_t) { (*self.*step)(error); };
  }

  void restart_deadline() {
    deadline_.expires_after(kPatience);
    deadline_.async_wait([weak = weak_from_this()](ErrorCode error) {
      if (const auto self = weak.lock(); self && !error) std::ignore = self->socket_.close(error);
    });
  }

  void answer(ErrorCode error) {
    if (error == wire::error::header_limit) {
      return write({Status::kHeadersTooLarge, kPlainText, "The request is too large.\n"}, false);
    }
    if (error) return;
    const auto& head = parser_->get();
    const Protocol::endpoint peer = socket_.remote_endpoint(error);
    if (error) return;
    const bool forwarded = std::ranges::any_of(
        head.base(), [](const auto& header) { return is_forwarding_header(header.name_string()); });
    const Request request{.method = head.method_string(),
                          .target = head.target(),
                          .host = head[wire::field::host],
                          .authorization = head[wire::field::authorization],
                          .fetch_site = head["Sec-Fetch-Site"],
                          .from_this_machine = net::is_local(peer) && !forwarded};
    // A body is never read, so nothing can follow one.
    write(site_.respond(request), head.keep_alive() && parser_->is_done());
  }

  void write(Response response, bool keep_alive) {
    output_ = {};
    output_.result(static_cast<unsigned>(response.status));
    output_.set(wire::field::content_type, response.content_type);
    for (const auto& [name, value] : response.headers) output_.set(name, value);
    output_.keep_alive(keep_alive);
    output_.content_length(response.body.size());
    if (parser_->get().method() != wire::verb::head) output_.body() = std::move(response.body);
    restart_deadline();
    wire::async_write(socket_, output_, then(&Conversation::carry_on));
  }

  void carry_on(ErrorCode error) {
    if (!error && output_.keep_alive()) read();
  }

  Socket socket_;
  Timer deadline_;
  Site& site_;
  std::size_t& open_count_;
  boost::beast::flat_buffer input_;
  std::optional<wire::request_parser<wire::empty_body>> parser_;
  wire::response<wire::string_body> output_;
};

}  // namespace

struct Dashboard::Parts {
  explicit Parts(commands::Host& host) : site(host) {}

  Site site;
  std::size_t open_count = 0;
  asio::io_context context{1};
  std::list<Listener> listeners;
  std::jthread thread;
};

Dashboard::Dashboard(commands::Host& host) : parts_(std::make_unique<Parts>(host)) {
  const auto settings = host.config.current();
  const auto converse = [&parts = *parts_, settings](Socket socket) {
    if (parts.open_count == kMostConnections) return;
    net::tune(socket.native_handle(), *settings);
    std::make_shared<Conversation>(std::move(socket), parts.site, parts.open_count)->read();
  };
  for (Acceptor& acceptor : net::listen_on_tcp(parts_->context, *settings, settings->http_port)) {
    log::notice("Dashboard on http://{}/", net::describe(acceptor.local_endpoint()));
    parts_->listeners.emplace_back(std::move(acceptor), converse);
  }
}

Dashboard::~Dashboard() { parts_->context.stop(); }

void Dashboard::start() {
  parts_->thread = std::jthread([this] { parts_->context.run(); });
}

}  // namespace cardis::dashboard
