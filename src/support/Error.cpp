#include "support/Error.h"

#include "llvm/ADT/STLExtras.h"

#include <vector>

std::string aotc::suggestNames(llvm::StringRef misspelt, llvm::ArrayRef<std::string> known) {
  constexpr size_t mostSuggestions = 3;
  if (known.empty())
    return "there are none to choose from";

  // People often leave out a name's scope, so a name that contains theirs is as near as a typo.
  std::vector<std::pair<unsigned, llvm::StringRef>> ranked;
  for (llvm::StringRef name : known)
    ranked.emplace_back(
        name.contains_insensitive(misspelt) ? 1 : name.edit_distance_insensitive(misspelt), name);
  llvm::stable_sort(ranked, llvm::less_first());

  unsigned farthest = ranked.front().first + 1;
  llvm::erase_if(ranked, [&](const auto &entry) { return entry.first > farthest; });
  ranked.resize(std::min(ranked.size(), mostSuggestions));

  std::string text = "did you mean ";
  for (auto [index, entry] : llvm::enumerate(ranked)) {
    if (index > 0)
      text += index + 1 == ranked.size() ? " or " : ", ";
    text += "'" + entry.second.str() + "'";
  }
  return text + "?";
}
