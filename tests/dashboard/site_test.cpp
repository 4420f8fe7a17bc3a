#include "dashboard/site.h"

#include <gmock/gmock.h>

#include "dashboard/query.h"
#include "support/command_test.h"

namespace cardis::dashboard {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

constexpr Millis kOneDay = 86'400'000;

/// The clock stands at the start of 2026-01-01.
class SiteTest : public testing::CommandTest {
 protected:
  static Request local(std::string_view target) {
    return {.target = target, .host = "127.0.0.1:8380", .from_this_machine = true};
  }
  Status status(const Request& request) { return site.respond(request).status; }
  std::string get(std::string_view target) {
    const Response response = site.respond(local(target));
    EXPECT_EQ(response.status, Status::kOk) << response.body;
    return response.body;
  }

  Site site{server.instance};
};

TEST_F(SiteTest, ServesItsPageUnderAContentPolicy) {
  const Response page = site.respond(local("/"));
  EXPECT_THAT(page.body, HasSubstr("<title>Cardis</title>"));
  EXPECT_THAT(page.headers, ::testing::Contains(::testing::Pair("Content-Security-Policy",
                                                                HasSubstr("default-src 'none'"))));
  for (const char* target : {"/../CMakeLists.txt", "/page/main.js", "xmain.js", "", "/api/"}) {
    EXPECT_EQ(status(local(target)), Status::kNotFound) << target;
  }
}

TEST_F(SiteTest, ObeysProtectedModeAndThePassword) {
  Request remote = local("/metrics");
  remote.from_this_machine = false;
  EXPECT_EQ(status(remote), Status::kForbidden);
  run("CONFIG SET protected-mode no");
  EXPECT_EQ(status(remote), Status::kOk);

  run("CONFIG SET protected-mode yes requirepass sesame");
  remote.authorization = "basic YW55OnNlc2FtZQ==";  // any:sesame
  EXPECT_EQ(status(remote), Status::kOk);
  for (const char* wrong :
       {"", "Basic ", "Basic c2VzYW1l", "Basic YW55OnNlc2Ft", "Bearer sesame"}) {
    remote.authorization = wrong;
    EXPECT_EQ(status(remote), Status::kUnauthorized) << wrong;
  }
  EXPECT_EQ(status(local("/")), Status::kUnauthorized);
  EXPECT_EQ(get("/healthz"), "ok\n");
}

TEST_F(SiteTest, HealthGivesTheCauseOfAHoldOnEitherRole) {
  server.instance.journal.hold_writes("ERR the server is shutting down");
  for (const bool is_replica : {false, true}) {
    server.instance.is_replica = is_replica;
    const Response response = site.respond(local("/healthz"));
    EXPECT_EQ(response.status, Status::kUnavailable);
    EXPECT_EQ(response.body, "ERR the server is shutting down\n");
  }
}

TEST_F(SiteTest, HealthEvictsNothing) {
  run("SETRANGE k 5000 v");
  run("CONFIG SET maxmemory 1000 maxmemory-policy allkeys-lru");
  EXPECT_EQ(get("/healthz"), "ok\n");
  EXPECT_EQ(run("EXISTS k"), "1");
}

TEST_F(SiteTest, ChecksTheHost) {
  config::Settings settings;
  settings.http_allowed_hosts = {"stats.example"};
  testing::TestInstance named(settings);
  Site named_site(named.instance);
  Request request = local("/");
  for (const char* host : {"localhost", "192.0.2.1:80", "[::1]:8380", "STATS.example:443"}) {
    request.host = host;
    EXPECT_EQ(named_site.respond(request).status, Status::kOk) << host;
  }
  for (const char* host : {"", "other.example", "127.0.0.1.example", "localhost.example", "["}) {
    request.host = host;
    EXPECT_EQ(named_site.respond(request).status, Status::kMisdirected) << host;
  }
}

TEST_F(SiteTest, RefusesBadParameters) {
  run("UV.ADD k now a");
  for (const char* target :
       {"/api/key", "/api/key?key=%4", "/api/key?key=%zz", "/api/key?key=k&db=99",
        "/api/key?key=k&days=x", "/api/key?key=k&from=2026-01-01", "/api/keys?cursor=x",
        "/api/key?key=k&from=2026-01&to=2026-02", "/api/key?key=k&from=2020-01-01&to=2026-01-01",
        "/api/key?key=k&from=0000-01-01&to=0000-01-02", "/api/cohorts?key=absent"}) {
    EXPECT_EQ(status(local(target)), Status::kBadRequest) << target;
  }
  EXPECT_EQ(status(local("/api/key?key=absent")), Status::kNotFound);
}

TEST_F(SiteTest, ListsCountersAndSketchesOfOneDatabase) {
  run("SELECT 2");
  run("UV.ADD Page:a now x y");
  run("PFADD \"page:\\xff\" x y z");
  run("PFADD other x");
  run("SET page:text x");
  run("SET page:damaged HYLL");
  run("SADD page:set x");
  std::string found;
  for (std::string cursor = "0"; found.empty() || cursor != "0";) {
    const std::string slice = get("/api/keys?db=2&q=PAGE&cursor=" + cursor);
    const std::size_t start = std::string_view(R"({"cursor":")").size();
    cursor = slice.substr(start, slice.find('"', start) - start);
    found += slice;
  }
  EXPECT_THAT(found, HasSubstr(R"({"key":"page:%FF","kind":"sketch","count":3})"));
  EXPECT_THAT(found, HasSubstr(R"({"key":"Page:a","kind":"counter","count":2})"));
  EXPECT_THAT(found, Not(::testing::ContainsRegex("other|text|damaged|set")));
  EXPECT_THAT(get("/api/keys"), HasSubstr(R"("keys":[])"));
}

TEST_F(SiteTest, ChangesNothing) {
  run("PFADD sketch a b");
  run("PFADD expired a");
  run("PEXPIRE expired 1");
  run("UV.CREATE counter RETENTION 2d");
  run("UV.ADD counter now a");
  const std::string bytes = bulk("GET sketch");
  server.clock.advance(5 * kOneDay);
  logged();
  const std::uint64_t commands = server.instance.stats.total_commands();

  for (const char* target : {"/api/keys", "/api/key?key=sketch", "/api/key?key=counter",
                             "/api/overlap?key=sketch&other=sketch", "/api/cohorts?key=counter",
                             "/metrics?key=sketch&key=counter&key=expired"}) {
    get(target);
  }
  EXPECT_EQ(logged(), "");
  EXPECT_EQ(server.instance.stats.total_commands(), commands);
  EXPECT_NEAR(std::stod(run("OBJECT IDLETIME sketch")), 5 * 86'400, 60);
  EXPECT_EQ(bulk("GET sketch"), bytes);
}

TEST_F(SiteTest, LogsWhatItSawBeforeAnswering) {
  const std::vector<std::string_view> write = {"PFADD", "k", "a"};
  client.executor.execute(client.session, write);
  const journal::Journal& journal = server.instance.journal;
  ASSERT_LT(journal.committed(), journal.appended());
  EXPECT_THAT(get("/api/key?key=k"), HasSubstr(R"("count":1)"));
  EXPECT_EQ(journal.committed(), journal.appended());
}

TEST_F(SiteTest, GivesDaysOfTheCountersZoneAndNoWindowThatRetentionCut) {
  run("UV.CREATE k TZ America/New_York BUCKET 1h RETENTION 7d");
  run("UV.ADD k 2025-12-25T12:00 a");
  run("UV.ADD k 2025-12-30T23:30 a b");
  run("UV.ADD k 2025-12-31T00:30 c");
  EXPECT_EQ(get("/api/visitors.csv?key=k&days=2"),
            "\xEF\xBB\xBFkey,date,visitors_1d,low_1d,high_1d,visitors_7d,low_7d,high_7d,"
            "visitors_30d,low_30d,high_30d\r\n"
            "\"k\",2025-12-30,2,2,2,,,,,,\r\n"
            "\"k\",2025-12-31,1,1,1,3,3,3,,,\r\n");
  EXPECT_THAT(get("/metrics?key=k"),
              ::testing::EndsWith("cardis_visitors{key=\"k\",window=\"1d\"} 1\n"
                                  "cardis_visitors{key=\"k\",window=\"7d\"} 3\n"));
}

TEST_F(SiteTest, KeyNamesStayTextInCsvAndLabels) {
  const std::string key = "=A1&\"x\"} 9\n\\";
  call({"UV.ADD", key, "now", "a"});
  EXPECT_THAT(get("/api/visitors.csv?key=" + percent_encode(key)),
              HasSubstr("\r\n\"'=A1&\"\"x\"\"} 9\n\\\",2026-01-01,1,"));
  EXPECT_THAT(get("/metrics?key=" + percent_encode(key)),
              HasSubstr("{key=\"%3DA1%26%22x%22%7D%209%0A%5C\",window=\"1d\"} 1\n"));
}

TEST_F(SiteTest, MetricsFollowInfo) {
  run("PFADD a x");
  run("PFADD b x");
  const std::string metrics = get("/metrics");
  for (const char* line :
       {"# TYPE cardis_commands_processed_total counter\n", "\ncardis_commands_processed_total 2\n",
        "\ncardis_keys{db=\"0\"} 2\n", "\ncardis_command_calls_total{command=\"pfadd\"} 2\n",
        "\ncardis_is_replica 0\n"}) {
    EXPECT_THAT(metrics, HasSubstr(line));
  }
}

}  // namespace
}  // namespace cardis::dashboard
