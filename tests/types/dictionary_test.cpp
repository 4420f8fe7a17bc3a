#include "cardis/types/dictionary/dictionary.h"

#include <gtest/gtest.h>

#include <map>
#include <random>

#include "cardis/base/error.h"

namespace cardis::types {
namespace {

TEST(Dictionary, MatchesAModel) {
  std::mt19937_64 random(3);
  Dictionary dictionary;
  std::map<std::string, Dictionary::Id> model;
  for (int step = 0; step < 40'000; ++step) {
    const std::uint64_t number = random() % 30'000;
    const std::string member =
        number % 1000 == 0 ? std::string(number / 100, '\0') : std::to_string(number);
    const auto [known, is_new] = model.emplace(member, model.size());
    ASSERT_EQ(dictionary.find(member), is_new ? std::nullopt : std::optional(known->second));
    ASSERT_EQ(dictionary.assign(member), known->second);
  }
  const auto clone = dictionary.clone();
  const auto& copy = static_cast<const Dictionary&>(*clone);
  ASSERT_EQ(copy.size(), model.size());
  for (const auto& [member, id] : model) {
    ASSERT_EQ(copy.member(id), member);
    ASSERT_EQ(copy.find(member), id);
  }
  EXPECT_LE(copy.memory_usage(), dictionary.memory_usage());
  EXPECT_LT(dictionary.memory_usage(), 24 * model.size());
}

TEST(Dictionary, RefusesWhatItCannotHold) {
  Dictionary dictionary;
  EXPECT_EQ(dictionary.assign(std::string(Dictionary::kMaxMemberBytes, 'x')), 0);
  EXPECT_THROW(dictionary.assign(std::string(Dictionary::kMaxMemberBytes + 1, 'x')), InvalidInput);
  EXPECT_NO_THROW(dictionary.check_room(Dictionary::kMaxSize - 1));
  EXPECT_THROW(dictionary.check_room(Dictionary::kMaxSize), InvalidInput);
  EXPECT_EQ(dictionary.size(), 1);
}

}  // namespace
}  // namespace cardis::types
