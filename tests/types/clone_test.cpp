#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <memory>
#include <random>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "cardis/types/bloom/bloom.h"
#include "cardis/types/dictionary/dictionary.h"
#include "cardis/types/roaring/roaring.h"
#include "cardis/types/set/set.h"

// Each subject pairs a value with a model of it, and grows large enough to be made of pieces.
namespace cardis::types {
namespace clone_test {

template <class Type>
std::unique_ptr<Type> cloned(const Type& value) {
  return std::unique_ptr<Type>(static_cast<Type*>(value.clone().release()));
}

/// Every tenth is too long for a set to pack.
std::string member_for(std::uint64_t number) {
  return std::string(number % 10 == 0 ? 200 : 0, 'x') + std::to_string(number);
}

struct SetSubject {
  void edit(std::mt19937_64& random) {
    const std::uint64_t number = random() % model.size();
    const std::string member = member_for(number);
    const bool adds = random() % 8 != 0;
    ASSERT_EQ(adds ? value->add({member}) : value->remove({member}), model[number] != adds);
    model[number] = adds;
  }
  void check() const {
    std::vector<bool> seen(model.size());
    value->for_each([&](std::string_view member) {
      seen[std::stoul(std::string(member.substr(member.find_first_not_of('x'))))] = true;
      ASSERT_TRUE(value->contains(member));
    });
    ASSERT_TRUE(seen == model);
    ASSERT_EQ(value->size(), std::ranges::count(model, true));
  }

  std::unique_ptr<Set> value = std::make_unique<Set>();
  std::vector<bool> model = std::vector<bool>(100'000);
};

struct DictionarySubject {
  void edit(std::mt19937_64& random) {
    model.push_back(random());
    ASSERT_EQ(value->assign(member_for(model.back())), model.size() - 1);
  }
  void check() const {
    ASSERT_EQ(value->size(), model.size());
    for (Dictionary::Id id = 0; id < model.size(); ++id) {
      ASSERT_EQ(value->member(id), member_for(model[id]));
      ASSERT_EQ(value->find(value->member(id)), id);
    }
  }

  std::unique_ptr<Dictionary> value = std::make_unique<Dictionary>();
  std::vector<std::uint64_t> model;
};

struct RoaringSubject {
  using Stored = RoaringValue<std::uint64_t>;

  void edit(std::mt19937_64& random) {
    const std::uint64_t id = random() >> std::array{0, 31, 42}[random() % 3];
    const auto next = model.lower_bound(id);
    if (next != model.end() && random() % 4 == 0) {
      ASSERT_TRUE(value->ids().remove(*next));
      model.erase(next);
    } else {
      ASSERT_EQ(value->ids().add(id), model.insert(id).second);
    }
  }
  void check() const {
    Buffer bytes;
    value->ids().serialize(bytes, Stored::kWidth);
    const Roaring stored = Roaring::deserialize(bytes.view(), Stored::kWidth);
    ASSERT_EQ(value->ids().intersection_size(stored), model.size());
    std::vector<std::uint64_t> ids;
    value->ids().for_each([&](std::uint64_t id) { ids.push_back(id); });
    ASSERT_TRUE(std::ranges::equal(ids, model));
  }

  std::unique_ptr<Stored> value = std::make_unique<Stored>();
  std::set<std::uint64_t> model;
};

/// Its model is the items, from which a filter that was never copied is made again.
struct BloomSubject {
  // The first layer is small enough to be copied, and the second is not.
  static constexpr Bloom::Options kOptions{0.01, 1000, 1000};

  static std::string bits_of(const Bloom& filter) {
    std::string bits;
    for (std::size_t i = 0; i < filter.layer_count(); ++i) {
      filter.visit_bits(i, [&](std::string_view stretch) { bits += stretch; });
    }
    return bits;
  }
  void edit(std::mt19937_64& random) {
    const Bloom::Hash item(std::to_string(random()));
    if (!value->contains(item)) value->add(model.emplace_back(item));
  }
  void check() const {
    Bloom expected(kOptions);
    for (const Bloom::Hash& item : model) expected.add(item);
    ASSERT_TRUE(bits_of(*value) == bits_of(expected));
  }

  std::unique_ptr<Bloom> value = std::make_unique<Bloom>(kOptions);
  std::vector<Bloom::Hash> model;
};

template <class Subject>
class ConcurrentClone : public ::testing::Test {
 protected:
  void edit(Subject& subject, int times) {
    for (int i = 0; i < times; ++i) subject.edit(random_);
  }
  static Subject clone_of(const Subject& subject) {
    return {cloned(*subject.value), subject.model};
  }

 private:
  std::mt19937_64 random_{1};
};

using Subjects = ::testing::Types<SetSubject, DictionarySubject, RoaringSubject, BloomSubject>;
TYPED_TEST_SUITE(ConcurrentClone, Subjects);

TYPED_TEST(ConcurrentClone, TheOriginalIsReadAndFreedWhileItsCloneIsEdited) {
  TypeParam live;
  std::vector<std::jthread> readers;
  for (const int edits : {10, 25'000, 300, 3000}) {
    this->edit(live, edits);
    TypeParam original = std::exchange(live, this->clone_of(live));
    readers.emplace_back([owned = std::move(original)] mutable {
      owned.check();
      owned.value.reset();
    });
  }
  this->edit(live, 3000);
  live.check();
}

TYPED_TEST(ConcurrentClone, BothAreEditedAtOnce) {
  TypeParam original;
  this->edit(original, 25'000);
  TypeParam clone = this->clone_of(original);
  const auto edit_and_check = [](TypeParam& subject, std::uint64_t seed) {
    std::mt19937_64 random(seed);
    for (int i = 0; i < 3000; ++i) subject.edit(random);
    subject.check();
  };
  const std::jthread other(edit_and_check, std::ref(clone), 2);
  edit_and_check(original, 3);
}

}  // namespace clone_test
}  // namespace cardis::types
