#include "support/test_client.h"

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <stdexcept>
#include <utility>

#include "cardis/base/text.h"
#include "cardis/commands/host.h"
#include "cardis/resp/parser.h"

namespace cardis::testing {
namespace {

std::string render_reply(std::string_view& wire) {
  const std::size_t line_end = wire.find("\r\n");
  if (line_end == std::string_view::npos) throw std::runtime_error("an unfinished reply");
  const char marker = wire.front();
  std::string line(wire.substr(1, line_end - 1));
  wire.remove_prefix(line_end + 2);

  if (marker == '+' || marker == ':' || marker == ',') return line;
  if (marker == '-') return '-' + line;
  if (marker == '#') return line == "t" ? "true" : "false";
  if (marker == '_' || line == "-1") return "nil";
  const std::size_t count = std::stoul(line);
  if (marker == '$' || marker == '=') {
    const std::string_view bytes = wire.substr(0, count);
    wire.remove_prefix(count + 2);
    return quote(bytes);
  }

  std::string items;
  for (std::size_t i = 0; i < count; ++i) {
    items += (i > 0 ? ", " : "") + render_reply(wire);
    if (marker == '%') items += ": " + render_reply(wire);
  }
  if (marker == '%') return '{' + items + '}';
  return (marker == '*' ? "[" : std::string{marker, '['}) + items + ']';
}

void for_each_batch(std::string_view wire, FunctionRef<void(std::span<const resp::Request>)> use) {
  resp::Parser parser;
  resp::Progress progress;
  while (!wire.empty()) {
    const auto batch = parser.parse(wire, progress);
    if (batch.empty()) throw std::runtime_error("an unfinished command");
    use(batch);
    for (const resp::Request& request : batch) wire.remove_prefix(request.input_size);
  }
}

}  // namespace

std::string render_replies(std::string_view wire) {
  std::string text;
  while (!wire.empty()) text += (text.empty() ? "" : "\n") + render_reply(wire);
  return text;
}

std::string render_commands(std::string_view wire) {
  std::string text;
  for_each_batch(wire, [&](std::span<const resp::Request> batch) {
    for (const resp::Request& request : batch) {
      for (const std::string_view arg : request.args) {
        const std::string quoted = quote(arg);
        text += quoted.size() == arg.size() + 2 && !arg.empty() ? std::string(arg) : quoted;
        text += ' ';
      }
      text.back() = '\n';
    }
  });
  if (text.starts_with("SELECT 0\n")) text.erase(0, text.find('\n') + 1);
  if (!text.empty()) text.pop_back();
  return text;
}

struct TestInstance::MemoryFeed final : journal::Feed {
  void receive(std::string_view more, journal::Position) noexcept override { records += more; }

  std::string records;
};

TestInstance::TestInstance(config::Settings settings)
    : config(std::move(settings)), instance(config, clock), feed_(std::make_shared<MemoryFeed>()) {
  instance.journal.switch_feed(feed_);
  instance.journal.retry();
}

std::string TestInstance::take_log() {
  instance.journal.cut();
  instance.journal.retry();
  return std::exchange(feed_->records, {});
}

struct TestClient::Mail {
  std::mutex mutex;
  std::condition_variable arrived;
  std::vector<engine::Task> tasks;
};

TestClient::TestClient(engine::Instance& instance, engine::Origin origin)
    : housekeeper(instance),
      executor(instance, {.room_maker = &housekeeper.eviction}),
      session(origin),
      instance_(instance),
      mail_(std::make_shared<Mail>()) {
  session.address = "127.0.0.1:50000";
  session.local_address = "127.0.0.1:6379";
  session.connected_at = instance.clock.now();
  session.authenticated |= executor.settings().requirepass.empty();
  session.mailbox = [mail = mail_](auto task) {
    const std::lock_guard lock(mail->mutex);
    mail->tasks.push_back(std::move(task));
    mail->arrived.notify_one();
  };
  if (origin == engine::Origin::kClient) instance.clients.add(session, SIZE_MAX);
}

TestClient::~TestClient() {
  instance_.clients.remove(session);
  executor.reset(session);
}

std::string TestClient::run(std::string_view line) { return call(split_words(line).value()); }

std::string TestClient::call(const std::vector<std::string>& args) {
  return render_replies(raw(args));
}

std::string TestClient::bulk(std::string_view line) {
  const std::string reply = run(line);
  if (!reply.starts_with('"')) throw std::runtime_error(std::string(line) + " gave " + reply);
  return split_words(reply).value().front();
}

std::string TestClient::raw(const std::vector<std::string>& args) {
  executor.execute(session, std::vector<std::string_view>(args.begin(), args.end()));
  return await_reply(args.front());
}

std::string TestClient::call_on_worker(const std::vector<std::string>& args) {
  if (!worker_) worker_ = std::make_unique<engine::Worker>(instance_);
  const resp::OwnedRequest owned(std::vector<std::string_view>(std::from_range, args));
  const engine::Command& command = *instance_.commands.resolve(owned.get().args);
  worker_->run(engine::LongRequest(session, command, owned.get()));
  return render_replies(await_reply(args.front()));
}

std::string TestClient::await_reply(const std::string& command) {
  instance_.journal.commit();
  while (session.state == engine::SessionState::kSuspended) {
    const auto deadline = session.suspension->deadline();
    std::unique_lock lock(mail_->mutex);
    const auto give_up_at = std::chrono::steady_clock::now() + std::chrono::minutes(1);
    if (!mail_->arrived.wait_until(lock, deadline.value_or(give_up_at),
                                   [&] { return !mail_->tasks.empty(); })) {
      if (!deadline) throw std::runtime_error(command + " never replied");
      lock.unlock();
      session.suspension->time_out();
      continue;
    }
    auto tasks = std::exchange(mail_->tasks, {});
    lock.unlock();
    for (auto& task : tasks) task(session);
  }
  return take_output();
}

void TestClient::feed(std::string_view records) {
  for_each_batch(records, [&](auto batch) { executor.execute(session, batch); });
  instance_.journal.commit();
  take_output();
}

std::string TestClient::poll() {
  std::unique_lock lock(mail_->mutex);
  auto tasks = std::exchange(mail_->tasks, {});
  lock.unlock();
  for (auto& task : tasks) task(session);
  return render_replies(take_output());
}

std::string TestClient::take_output() {
  std::string output(session.reply.buffer().view());
  session.reply.buffer().clear();
  return output;
}

}  // namespace cardis::testing
