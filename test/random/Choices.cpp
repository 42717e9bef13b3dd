#include "test/random/Choices.h"

#include "llvm/ADT/STLExtras.h"

#include <numeric>

using namespace aotc::test;

Choices::Choices(Recipe &recipe, uint64_t seed) : source(seed) {
  recipe = {.dataSeed = (*source)()};
  step = {&recipe, recipe.dataSeed};
}

int64_t Choices::record(llvm::function_ref<int64_t()> decide) {
  std::vector<int64_t> &numbers = step.recipe->numbers;
  if (source)
    numbers.push_back(decide());
  return step.numbersUsed < numbers.size() ? numbers[step.numbersUsed++] : 0;
}

int64_t Choices::between(int64_t least, int64_t most) {
  return std::min(least + record([&] { return draw(most - least + 1); }), most);
}

size_t Choices::weighted(llvm::ArrayRef<int64_t> weights) {
  auto decide = [&] {
    int64_t index = 0, left = draw(std::reduce(weights.begin(), weights.end()));
    while ((left -= weights[index]) >= 0)
      ++index;
    return index;
  };
  return std::min<size_t>(record(decide), weights.size() - 1);
}

size_t Choices::recent(llvm::ArrayRef<int64_t> ids) {
  int64_t id = record([&] { return draw(4) == 0 ? ids[draw(ids.size())] : ids.back(); });
  return std::max<int64_t>(llvm::upper_bound(ids, id) - ids.begin() - 1, 0);
}

void Choices::repeat(int64_t least, int64_t most, llvm::function_ref<void()> body) {
  std::vector<std::vector<Recipe>> &lists = step.recipe->lists;
  if (source)
    lists.emplace_back(least + draw(most - least + 1));
  if (step.listsUsed == lists.size())
    return;
  for (Recipe &inner : lists[step.listsUsed++]) {
    if (source)
      inner = {++lastId, (*source)()};
    Step outer = std::exchange(step, {&inner, inner.dataSeed});
    body();
    step = outer;
  }
}

// The standard distributions differ between libraries, so this is Knuth's MMIX generator.
int64_t Choices::datum(int64_t least, int64_t most) {
  auto half = [&] {
    step.data = step.data * 6364136223846793005U + 1442695040888963407U;
    return step.data >> 32;
  };
  uint64_t bits = half() << 32, count = uint64_t(most) - least + 1;
  bits |= half();
  return int64_t(least + (count == 0 ? bits : bits % count));
}

static bool removeSteps(Recipe &recipe, llvm::function_ref<bool()> stillFails) {
  bool hasShrunk = false;
  for (std::vector<Recipe> &list : recipe.lists)
    for (size_t index = list.size(); index-- > 0;) {
      Recipe removed = std::move(list[index]);
      list.erase(list.begin() + index);
      if (stillFails()) {
        hasShrunk = true;
        continue;
      }
      hasShrunk |= removeSteps(*list.insert(list.begin() + index, std::move(removed)), stillFails);
    }
  return hasShrunk;
}

/// Puts an inner step in the place of the loop or branch that it is in.
static bool liftSteps(Recipe &recipe, llvm::function_ref<bool()> stillFails) {
  for (std::vector<Recipe> &list : recipe.lists)
    for (Recipe &step : list) {
      const Recipe outer = step;
      for (const std::vector<Recipe> &steps : outer.lists)
        for (const Recipe &inner : steps) {
          step = inner;
          if (stillFails())
            return true;
        }
      step = outer;
      if (liftSteps(step, stillFails))
        return true;
    }
  return false;
}

static bool lowerNumbers(Recipe &recipe, llvm::function_ref<bool()> stillFails) {
  bool hasShrunk = false;
  for (int64_t &number : recipe.numbers)
    for (int64_t lower : {int64_t(0), number / 2}) {
      if (lower >= number)
        break;
      int64_t former = std::exchange(number, lower);
      if (stillFails())
        hasShrunk = true;
      else
        number = former;
    }
  for (std::vector<Recipe> &list : recipe.lists)
    for (Recipe &inner : list)
      hasShrunk |= lowerNumbers(inner, stillFails);
  return hasShrunk;
}

void aotc::test::shrink(Recipe &recipe, llvm::function_ref<bool()> stillFails) {
  do
    while (removeSteps(recipe, stillFails) || liftSteps(recipe, stillFails))
      ;
  while (lowerNumbers(recipe, stillFails));
}
