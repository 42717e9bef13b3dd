#ifndef AOTC_TEST_REQUIRE_H
#define AOTC_TEST_REQUIRE_H

#include <stdio.h>
#include <stdlib.h>

#define REQUIRE(condition) require((condition), #condition, __FILE__, __LINE__)

static inline void require(int holds, const char *condition, const char *file, int line) {
  if (holds)
    return;
  fprintf(stderr, "%s:%d: %s does not hold\n", file, line, condition);
  exit(EXIT_FAILURE);
}

#endif
