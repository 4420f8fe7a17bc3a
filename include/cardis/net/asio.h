#pragma once

#include <boost/asio/basic_socket_acceptor.hpp>
#include <boost/asio/basic_stream_socket.hpp>
#include <boost/asio/basic_waitable_timer.hpp>
#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <chrono>

namespace cardis::net {

namespace asio = boost::asio;

// One socket type serves IPv4, IPv6 and Unix addresses. Naming the executor's type spares each
// operation the cost of Asio's type-erased default.
using Protocol = asio::generic::stream_protocol;
using LoopExecutor = asio::io_context::executor_type;
using Socket = asio::basic_stream_socket<Protocol, LoopExecutor>;
using Acceptor = asio::basic_socket_acceptor<Protocol, LoopExecutor>;
using Timer =
    asio::basic_waitable_timer<std::chrono::steady_clock,
                               asio::wait_traits<std::chrono::steady_clock>, LoopExecutor>;
using ErrorCode = boost::system::error_code;

}  // namespace cardis::net
