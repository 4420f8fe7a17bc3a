#include "traffic.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <stdexcept>
#include <system_error>

#include "cardis/base/buffer.h"
#include "cardis/base/text.h"

namespace cardis::load {
namespace {

constexpr std::int64_t kNanosPerSecond = 1'000'000'000;
constexpr std::int64_t kNanosPerMilli = 1'000'000;
constexpr std::int64_t kPatienceMillis = 60'000;
constexpr std::size_t kReadSize = 64 * 1024;

std::int64_t now_nanos() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// The count that a system call returned, or 0 if the call should be tried again.
std::size_t checked(ssize_t result, const char* call) {
  if (result >= 0) return static_cast<std::size_t>(result);
  if (errno == EAGAIN || errno == EINTR) return 0;
  throw std::system_error(errno, std::generic_category(), call);
}

}  // namespace

class Traffic::Client {
 public:
  Client() : socket_(static_cast<int>(checked(::socket(AF_INET, SOCK_STREAM, 0), "socket"))) {}
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client() { ::close(socket_); }

  void connect(std::uint16_t port) const {
    const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
    checked(::connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address),
            "connect");
    const int on = 1;
    checked(::setsockopt(socket_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on), "setsockopt");
  }

  void add_batch(RequestTemplate& requests, std::size_t first, std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) requests.render(first + i, output_);
    batches_.push_back({output_.size(), count * requests.command_count()});
  }

  bool ready_for_batch() const { return answered_ == released_ && released_ < batches_.size(); }

  void release_batch(std::int64_t due) {
    batches_[released_++].due = due;
    send();
  }

  pollfd interest() const {
    return {socket_, static_cast<short>(unsent() > 0 ? POLLIN | POLLOUT : POLLIN), 0};
  }

  void send() {
    const int flags = MSG_DONTWAIT | MSG_NOSIGNAL;
    sent_ += checked(::send(socket_, output_.data() + sent_, unsent(), flags), "send");
  }

  void receive(std::vector<std::int64_t>& latencies) {
    const ssize_t result = ::recv(socket_, input_.prepare(kReadSize), kReadSize, MSG_DONTWAIT);
    if (result == 0) throw std::runtime_error("the server closed the connection");
    input_.commit(checked(result, "recv"));
    while (consume_value()) {
      if (batches_[answered_].values_awaited > 0) continue;
      latencies.push_back(now_nanos() - batches_[answered_++].due);
    }
  }

 private:
  struct Batch {
    std::size_t end;
    /// One per reply at first; an array's header adds its elements.
    std::size_t values_awaited;
    std::int64_t due = 0;
  };

  std::size_t unsent() const { return released_ == 0 ? 0 : batches_[released_ - 1].end - sent_; }

  /// Takes one RESP2 value or array header from the input, if all of it is there.
  bool consume_value() {
    const std::string_view input = input_.view();
    const std::size_t line_end = input.find('\n');
    if (line_end == std::string_view::npos) return false;
    const std::string_view line = input.substr(0, line_end - 1);
    if (line.starts_with('-') || answered_ == released_) {
      throw std::runtime_error("the server replied " + quote(line));
    }
    const auto length = [&] { return parse_integer<std::size_t>(line.substr(1)); };
    std::size_t size = line_end + 1;
    if (line.starts_with('$') && length()) size += *length() + 2;
    if (size > input.size()) return false;
    if (line.starts_with('*')) batches_[answered_].values_awaited += length().value_or(0);
    --batches_[answered_].values_awaited;
    input_.consume(size);
    return true;
  }

  int socket_;
  std::string output_;
  Buffer input_;
  std::vector<Batch> batches_;
  std::size_t sent_ = 0;
  std::size_t released_ = 0;
  std::size_t answered_ = 0;
};

Traffic::Traffic(const Plan& plan, RequestTemplate& requests) : plan_(plan) {
  while (clients_.size() < plan.connections) clients_.push_back(std::make_unique<Client>());
  for (std::size_t first = 0; first < plan.operations; first += plan.depth) {
    const std::size_t count = std::min(plan.depth, plan.operations - first);
    clients_[batch_count_++ % clients_.size()]->add_batch(requests, first, count);
  }
  for (const auto& client : clients_) client->connect(plan.port);
}

Traffic::~Traffic() = default;

Timings Traffic::run() {
  Timings timings;
  timings.latency_nanos.reserve(batch_count_);
  std::vector<pollfd> events(clients_.size());
  const bool paced = plan_.rate > 0;
  const std::int64_t start = now_nanos();
  const auto due = [&](std::size_t batch) {
    return start + static_cast<std::int64_t>(batch * plan_.depth * kNanosPerSecond / plan_.rate);
  };

  for (std::size_t next = 0; timings.latency_nanos.size() < batch_count_;) {
    for (; paced && next < batch_count_ && due(next) <= now_nanos(); ++next) {
      clients_[next % clients_.size()]->release_batch(due(next));
    }
    for (std::size_t i = 0; i < clients_.size(); ++i) {
      if (!paced && clients_[i]->ready_for_batch()) clients_[i]->release_batch(now_nanos());
      events[i] = clients_[i]->interest();
    }
    // The last millisecond before a batch is due is spun: a timer's slack would count as latency.
    const bool more_due = paced && next < batch_count_;
    const std::int64_t wait =
        more_due ? std::max<std::int64_t>(0, (due(next) - now_nanos()) / kNanosPerMilli - 1)
                 : kPatienceMillis;
    const int ready = ::poll(events.data(), events.size(), static_cast<int>(wait));
    if (ready == 0 && !more_due) throw std::runtime_error("the server stopped answering");
    if (checked(ready, "poll") == 0) continue;
    for (std::size_t i = 0; i < clients_.size(); ++i) {
      if (events[i].revents & POLLOUT) clients_[i]->send();
      if (events[i].revents & ~POLLOUT) clients_[i]->receive(timings.latency_nanos);
    }
  }
  timings.elapsed_nanos = now_nanos() - start;
  return timings;
}

}  // namespace cardis::load
