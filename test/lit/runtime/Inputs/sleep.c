/* A task ends just as its caller goes to sleep, and the wake-up must not be lost. */

#define _POSIX_C_SOURCE 200809L

#include "aotc_atomics.h"
#include "aotc_pool.h"
#include "require.h"

#include <sched.h>
#include <time.h>

enum { SECONDS = 2, MOST_SPINS = 1024, SPINS_BEFORE_YIELDING = 20000 };

static size_t seconds, arrived;

/* The pool's clock, by which a thread has spun for long enough at its second look. */
int hurried_clock(clockid_t clock, struct timespec *now) {
  (void)clock;
  *now = (struct timespec){(time_t)aotc_atomic_add_relaxed(&seconds, 1) + 1, 0};
  return 0;
}

static void meet_and_linger(void *context, size_t index) {
  size_t call = *(size_t *)context;
  aotc_atomic_add_seq_cst(&arrived, 1);
  /* Threads that yield at once would share a core, and never race. */
  for (size_t spin = 0; aotc_atomic_load_acquire(&arrived) < 2 * call; ++spin)
    if (spin > SPINS_BEFORE_YIELDING)
      sched_yield();
  for (size_t spin = 0; spin < index * call % MOST_SPINS; ++spin) {
    aotc_atomic_load_seq_cst(&arrived);
    aotc_spin_hint();
  }
}

int main(void) {
  aotc_pool *pool = aotc_pool_create(2);
  REQUIRE(pool != NULL);
  time_t end = time(NULL) + SECONDS;
  for (size_t call = 1; time(NULL) < end; ++call)
    aotc_pool_parallel_for(pool, meet_and_linger, &call, 2);
  aotc_pool_destroy(pool);
  return 0;
}
