#include "importer/visit_reader.h"

#include <gmock/gmock.h>

#include <format>
#include <fstream>

#include "cardis/base/error.h"
#include "support/temp_directory.h"

namespace cardis::importer {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::ThrowsMessage;

class Visits : public ::testing::Test {
 protected:
  /// The id of each good row, with '+' between its parts, and then "bad" if any row was.
  std::vector<std::string> ids(std::string_view content) {
    const std::string path = directory_.path() + "/input";
    std::ofstream(path, std::ios::binary) << content;
    Source source(path);
    RowMapper mapper(options);
    Report report(0);
    Batch batch;
    read_visits(source, options, mapper, report, batch, [] { FAIL() << "the batch is full"; });
    std::vector<std::string> ids;
    for (const Batch::Visit& visit : batch.visits()) {
      std::ranges::replace(ids.emplace_back(batch.id(visit)), '\x1f', '+');
    }
    if (report.has_bad_rows()) ids.emplace_back("bad");
    return ids;
  }

  void expect_stop(std::string_view content, const std::string& message) {
    EXPECT_THAT([&] { ids(content); }, ThrowsMessage<InvalidInput>(HasSubstr(message))) << content;
  }

  Options options{.key = "site", .id_columns = {"id"}};

 private:
  testing::TempDirectory directory_;
};

class LogVisits : public Visits {
 protected:
  LogVisits() { options.id_columns = {"ip"}; }

  static std::string line(std::string_view head, std::string_view tail = "") {
    return std::format(R"({} [14/Mar/2026:09:15:00 +0000] "GET / HTTP/1.1" 200 5 "-" "curl"{}{})",
                       head, tail, '\n');
  }
};

TEST_F(LogVisits, APrefixIsNeverTheVisitor) {
  options.id_columns = {"ip", "user"};
  for (const std::string prefix : {
           "Mar 14 09:15:00 edge nginx: ",
           "Mar  4 09:15:00 10.0.0.5 httpd[812]: ",
           "2026-03-14T09:15:00+0000 edge docker/web[812]: ",
           "[ 1234.567890] edge nginx[812]: ",
           "<190>1 2026-03-14T09:15:00Z 10.0.0.5 nginx 812 - - ",
           "<190>1 2026-03-14T09:15:00Z edge nginx - - [meta id=\"4\"] ",
           "shop-web-1   | ",
           "\x1b[36mweb_1  |\x1b[0m ",
           "proxy-1 | \x1b[0;33;1mnginx.1 | \x1b[0m",
           "2026-03-14T09:15:00.123456789Z ",
           "2026-03-14T09:15:00.123456789Z stdout F ",
           "2026-03-14T09:15:00.123Z\t",
           "[pod/web-5d8f/nginx] ",
           "/var/log/nginx/access.log.1:",
       }) {
    EXPECT_THAT(ids(line(prefix + "192.0.2.1 - -") + line(prefix + "2001:db8::7 - ann lee") +
                    line(prefix + "- - -")),
                ElementsAre("192.0.2.1+", "2001:db8::7+ann lee", "bad"))
        << prefix;
  }
}

TEST_F(LogVisits, ThePlainestHeadIsReadLikeAnyOther) {
  options.id_columns = {"host", "ip", "user"};
  options.client = ClientChoice::kLast;
  for (const std::string client : {"192.0.2.1", "2001:db8::", "::ffff:192.0.2.1", "192.0.2.256",
                                   "fe80::1%eth0", "fe80::1%eth0 192.0.2.1"}) {
    // The second space keeps a line from the short cut.
    EXPECT_EQ(ids(line(client + " - -")), ids(line(client + " -  -"))) << client;
  }
}

TEST_F(LogVisits, AnAddressHasNoPortBracketsOrChain) {
  for (const auto& [head, address] : {
           std::pair("192.0.2.1:50123 - -", "192.0.2.1"),
           {"[2001:db8::7]:50123 - -", "2001:db8::7"},
           {"2001:db8::7:50123 - -", "2001:db8::7"},
           {"2001:db8:: - -", "2001:db8::"},
           {"192.0.2.1, 203.0.113.9, 10.0.0.1 - -", "192.0.2.1"},
           {"192.0.2.1:50123,203.0.113.9 - -", "192.0.2.1"},
           {"\"192.0.2.1, 203.0.113.9\" - -", "192.0.2.1"},
           {"192.0.2.1 - [192.0.2.1] - -", "192.0.2.1"},
           {"192.0.2.1 example.com -", "192.0.2.1"},
           {"192.0.2.1 example.com https - -", "192.0.2.1"},
           {"192.0.2.1 - - -", "192.0.2.1"},
           {"web-1 | crawler.example.net - -", "crawler.example.net"},
           {"example.com:443 5f4dcc3b5aa7 - -", "5f4dcc3b5aa7"},
       }) {
    EXPECT_THAT(ids(line(head)), ElementsAre(address)) << head;
  }
}

TEST_F(LogVisits, ARowWithoutAnAddressIsNoVisitorWhateverItsAgent) {
  options.id_columns = {"ip", "agent"};
  for (const char* head : {"- - -", "unix: - -", "example.com:80 - - -", "unknown, 10.0.0.1 - -"}) {
    EXPECT_THAT(ids(line(head)), ElementsAre("bad")) << head;
  }
  options.id_columns = {"forwarded_for", "agent"};
  EXPECT_THAT(ids(line("10.0.0.1 - -", R"( "-")") +
                  line("10.0.0.1 - -", R"( "192.0.2.1:50123, 203.0.113.9")")),
              ElementsAre("192.0.2.1+curl", "bad"));
  options.id_columns = {"ip", "forwarded_for"};
  EXPECT_THAT(ids(line("10.0.0.1 - -", R"( "-")")), ElementsAre("10.0.0.1+"));
}

TEST_F(LogVisits, AHostMayBeAnAddress) {
  options.id_columns = {"host", "ip"};
  EXPECT_THAT(ids(line("10.0.0.5:443 192.0.2.1 - -") + line("example.com 192.0.2.2 - -") +
                  line("10.0.0.5 192.0.2.3 - -") + line("stdout F 192.0.2.4 - -")),
              ElementsAre("10.0.0.5+192.0.2.1", "example.com+192.0.2.2", "10.0.0.5+192.0.2.3",
                          "+192.0.2.4"));
}

TEST_F(LogVisits, OnlyTheUserCanTellAClientFromAProxy) {
  for (const std::string& log :
       {line("10.0.0.1 192.0.2.1 - -"), line("10.0.0.1 - 192.0.2.1, 203.0.113.9"),
        line("10.0.0.1 (192.0.2.1) - -"), line("10.0.0.1 - -", R"( "192.0.2.1, 203.0.113.9")")}) {
    options.client = ClientChoice::kUnknown;
    expect_stop(log, R"(line 1: the visitor could be "10.0.0.1" or "192.0.2.1")");
    options.client = ClientChoice::kFirst;
    EXPECT_THAT(ids(log), ElementsAre("10.0.0.1"));
    options.client = ClientChoice::kLast;
    EXPECT_THAT(ids(log), ElementsAre("192.0.2.1"));
  }
}

TEST_F(LogVisits, AClientBeforeItsProxyIsNotTakenForAHost) {
  for (const char* head : {"192.0.2.1, 203.0.113.9 10.0.0.1 - -", "192.0.2.1:50123 10.0.0.1 - -",
                           "\"192.0.2.1\" 10.0.0.1 - -", "2001:db8::7 10.0.0.1 - -"}) {
    expect_stop(line(head), "pass --client");
  }
  options.client = ClientChoice::kFirst;
  EXPECT_THAT(ids(line("forged 10.0.0.1 - -") + line("192.0.2.1 10.0.0.1 - -")),
              ElementsAre("10.0.0.1", "192.0.2.1"));
}

TEST_F(LogVisits, RemarksAreNotRowsAndLinesRunTogetherAreBad) {
  const std::string first = line("192.0.2.1 - -");
  EXPECT_THAT(
      ids("-- Boot 5f4d --\n" + first + "==> other.log <==\n" + std::string(9, '\0') + first),
      ElementsAre("192.0.2.1", "192.0.2.1"));
  EXPECT_THAT(ids(first + first.substr(0, first.size() - 1) + first),
              ElementsAre("192.0.2.1", "bad"));
}

TEST_F(Visits, StrayQuotesInTsvAreText) {
  const std::string_view table =
      "time\tquery\tnote\tid\tplace\n"
      "2026-03-14\t\"red shoes\t\ta\tx\n"
      "2026-03-14\t27\"\t\tb\tx\n"
      "2026-03-14\t\"red\" shoes\t\tc\tx\n"
      "2026-03-14\t\"red\t27\"\td\tx\n"
      "2026-03-14\t\"two\nlines\"\t\te\tx\n";
  EXPECT_THAT(ids(table), ElementsAre("a", "b", "c", "d", "e"));
  options.plain_sketches = true;  // so the time is no help
  EXPECT_THAT(ids(table), ElementsAre("a", "b", "c", "d", "e"));
}

TEST_F(Visits, QuotesAroundRowsInCsvNeedAnOption) {
  const std::string_view table = "time,id,query\n2026-03-14,a,\"red\n2026-03-14,b,27\"\n";
  expect_stop(table, "line 2: a quoted field takes in lines that look like rows; pass --quotes");
  options.table.quotes = Quotes::kNone;
  EXPECT_THAT(ids(table), ElementsAre("a", "b"));
  options.table.quotes = Quotes::kCsv;
  EXPECT_THAT(ids(table), ElementsAre("a"));
}

TEST_F(Visits, TextOfSeveralLinesAndATornRowNeedNone) {
  EXPECT_THAT(ids("time,id,note\n2026-03-14,a,\"Dear Ann,\nred, green, blue\nLee\"\n"
                  "2026-03-14,b,\"to\n2026-03-14,c,\"whole\"\n"),
              ElementsAre("a", "c", "bad"));
}

TEST_F(Visits, EachHeaderOfJoinedTablesPlacesItsOwnColumns) {
  options.plain_sketches = true;
  EXPECT_THAT(ids("id,language\na,id\nlanguage,page,id\nde,/,b\nid,page\nc,/\n"),
              ElementsAre("a", "b", "c"));
}

TEST_F(Visits, ARuleOrFooterIsNoVisitor) {
  options.plain_sketches = true;
  EXPECT_THAT(ids(" id | page\n----+-----\n a  | /\n(1 row)\n"), ElementsAre("a", "bad"));
  EXPECT_THAT(ids("id,\na\n"), ElementsAre("a"));
}

TEST_F(Visits, ARowAboveTheHeaderIsNotTakenForATitle) {
  EXPECT_THAT(ids("\"Visits\ntime,id\n2026-03-14,b\n"), ElementsAre("b"));
  EXPECT_THAT(ids("2026-03-14,a\ntime,id\n2026-03-14,b\n"), ElementsAre("b", "bad"));
}

TEST_F(Visits, ATableWithoutAHeaderMayNeedItsSeparatorNamed) {
  options.plain_sketches = true;
  options.table.header = {"id", "query"};
  expect_stop("a\tred,green\n", "pass --separator");
  EXPECT_THAT(ids("ID\tQuery\na\tred,green\n"), ElementsAre("a"));
  EXPECT_THAT(ids("a\t\"red\nb\t27\"\n"), ElementsAre("a", "b"));
  options.table.separator = '\t';
  EXPECT_THAT(ids("a\tred,green\n"), ElementsAre("a"));
}

TEST_F(Visits, APlaceholderOrRoundedNumberIsNoId) {
  for (const char* id : {"-", "NaN", "None", "N/A", "#N/A", "undefined", "1.234567890123457e+18"}) {
    EXPECT_THAT(ids(std::format("time,id\n2026-03-14,{}\n", id)), ElementsAre("bad")) << id;
  }
  options.id_columns = {"id", "agent"};
  EXPECT_THAT(ids("time,id,agent\n2026-03-14,a,-\n2026-03-14,-,-\n"), ElementsAre("a+-", "bad"));
}

TEST_F(Visits, AJsonNumberKeepsItsDigits) {
  for (const auto& [number, id] : {
           std::pair("987654321.1000000001", "987654321.1000000001"),
           {"9007199254740993.0", "9007199254740993"},
           {"-70.00", "-70"},
           {"7e1", "70"},
           {"7.10", "7.10"},
           {"1.2345678901234568e+18", "bad"},
       }) {
    EXPECT_THAT(
        ids(std::format(R"({{"a":["\"-1\\",true,2],"time":1773479700.5,"id":{}}})", number)),
        ElementsAre(id));
  }
}

TEST_F(Visits, JsonMayHaveAPrefix) {
  EXPECT_THAT(ids(R"(web-1  | {"time":1773479700,"id":"a"})"
                  "\n"
                  R"(Mar 14 09:15:00 edge app[7]: {"time":1773479700,"id":"b"})"),
              ElementsAre("a", "b"));
  EXPECT_THAT(ids("# made with {\"id\":1}\ntime,id\n"), IsEmpty());
}

}  // namespace
}  // namespace cardis::importer
