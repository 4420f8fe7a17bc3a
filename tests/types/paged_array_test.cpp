#include "cardis/types/paged_array.h"

#include <gtest/gtest.h>

#include <random>
#include <vector>

namespace cardis::types {
namespace paged_array_test {

/// Pages of three elements, and flat up to eight.
using Numbers = PagedArray<std::uint64_t, 32, 64>;

struct Modelled {
  Numbers array;
  std::vector<std::uint64_t> model;
};

std::vector<std::uint64_t> listed(const Numbers& array) {
  std::vector<std::uint64_t> elements;
  while (elements.size() < array.size()) elements.append_range(array.stretch_from(elements.size()));
  return elements;
}

TEST(PagedArray, CopiesOfCopiesEachMatchTheirModel) {
  std::mt19937_64 random(1);
  std::vector<Modelled> copies(4);
  for (const unsigned percent_pushes : {60, 5, 60, 0}) {
    for (int step = 0; step < 4000; ++step) {
      Modelled& chosen = copies[random() % copies.size()];
      auto& [array, model] = chosen;
      const std::uint64_t value = random();
      if (step % 50 == 0) {
        copies[random() % copies.size()] = Modelled(chosen);
      } else if (model.empty() || random() % 100 < percent_pushes) {
        array.push_back(value);
        model.push_back(value);
      } else if (random() % 2 == 0) {
        array.edit(value % model.size()) = model[value % model.size()] = value;
      } else {
        ASSERT_EQ(array.pop_back(), model.back());
        model.pop_back();
      }
    }
    for (const auto& [array, model] : copies) ASSERT_EQ(listed(array), model);
  }
}

TEST(PagedArray, AnEditCopiesOnlyItsOwnPage) {
  Numbers original(1000);
  for (std::size_t i = 0; i < original.size(); ++i) original.edit(i) = i;
  Numbers copy = original;
  copy.edit(500) = 0;
  std::size_t moved = 0;
  for (std::size_t i = 0; i < original.size(); ++i) moved += &original[i] != &copy[i];
  EXPECT_EQ(moved, 3);
  EXPECT_EQ(original[500], 500);
}

TEST(PagedArray, TheLastOwnerOfAGroupStillSharesItsPages) {
  Numbers original(1000);
  original.edit(0) = original.edit(3) = 1;
  Numbers copy = original;
  copy.edit(0) = 2;
  original.edit(3) = 3;
  EXPECT_EQ(copy[3], 1);
}

TEST(PagedArray, UntouchedPagesAreOneBlankPageButAreCounted) {
  Numbers array(3000);
  array.edit(1000) = 1;
  EXPECT_EQ(&array[0], &array[2997]);
  EXPECT_EQ(array[2997], 0);
  EXPECT_GE(array.memory_usage(), 3000 * sizeof(std::uint64_t));
}

}  // namespace paged_array_test
}  // namespace cardis::types
