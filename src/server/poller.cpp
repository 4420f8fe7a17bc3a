#include "server/poller.h"

#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>
#include <utility>

namespace cardis::server {
namespace {

constexpr std::size_t kSocketsPerRound = 128;

int create_epoll() {
  const int descriptor = ::epoll_create1(EPOLL_CLOEXEC);
  if (descriptor < 0) throw std::system_error(errno, std::generic_category(), "epoll_create1");
  return descriptor;
}

}  // namespace

Poller::Poller(asio::io_context& context, std::function<void()> after_each_round)
    : epoll_(context, create_epoll()), after_each_round_(std::move(after_each_round)) {
  await_round();
}

void Poller::await_round() {
  epoll_.async_wait(decltype(epoll_)::wait_read, [this](net::ErrorCode error) {
    if (error) return;
    serve_round();
    await_round();
  });
}

void Poller::serve_round() {
  std::array<epoll_event, kSocketsPerRound> events;
  const int count = ::epoll_wait(epoll_.native_handle(), events.data(), events.size(), 0);
  in_round_ = true;
  for (const epoll_event& event : std::span(events).first(std::max(count, 0))) {
    static_cast<PolledStream*>(event.data.ptr)->on_events(event.events);
  }
  in_round_ = false;
  after_each_round_();
}

net::Stream PolledStream::release() {
  watch(0);
  return std::move(stream_);
}

bool PolledStream::await_readable() { return watch(awaited_ |= EPOLLIN); }
bool PolledStream::await_writable() { return watch(awaited_ |= EPOLLOUT); }
bool PolledStream::awaits_writable() const { return (awaited_ & EPOLLOUT) != 0; }

bool PolledStream::watch(std::uint32_t events) {
  if (events == watched_) return true;
  // Errors are reported whatever is asked for, so a socket that awaits nothing must leave the set.
  int operation = events == 0 ? EPOLL_CTL_DEL : EPOLL_CTL_MOD;
  if (watched_ == 0) operation = EPOLL_CTL_ADD;
  epoll_event event{.events = events, .data = {.ptr = this}};
  const int epoll = poller_.epoll_.native_handle();
  if (::epoll_ctl(epoll, operation, stream_.descriptor(), &event) != 0) return false;
  watched_ = events;
  return true;
}

void PolledStream::on_events(std::uint32_t events) {
  if ((events & (EPOLLERR | EPOLLHUP)) != 0) events = watched_;
  if ((events & ~awaited_) != 0) watch(awaited_);
  const std::uint32_t ready = events & awaited_;
  awaited_ &= ~ready;
  if (ready != 0) owner_.on_ready((ready & EPOLLIN) != 0, (ready & EPOLLOUT) != 0);
}

}  // namespace cardis::server
