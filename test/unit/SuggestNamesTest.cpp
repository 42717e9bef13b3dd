#include "support/Error.h"

#include <gtest/gtest.h>

using aotc::suggestNames;

TEST(SuggestNames, PicksTheNearest) {
  EXPECT_EQ(suggestNames("logit", {"input", "logits", "weights"}), "did you mean 'logits'?");
}

TEST(SuggestNames, FindsNamesInAScope) {
  EXPECT_EQ(suggestNames("softmax", {"a/b/Softmax", "input", "c/Softmax"}),
            "did you mean 'a/b/Softmax' or 'c/Softmax'?");
}

TEST(SuggestNames, SaysWhenThereAreNone) {
  EXPECT_EQ(suggestNames("x", {}), "there are none to choose from");
}
