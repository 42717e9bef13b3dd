/* The pool's promises, none of which depends on how fast or how loaded the machine is. */

#define _POSIX_C_SOURCE 200809L

#include "aotc_atomics.h"
#include "aotc_pool.h"
#include "require.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

enum { THREADS = 3, MOST_TASKS = 13, CALLS = 10000 };

static void sleep_milliseconds(long milliseconds) {
  nanosleep(&(struct timespec){0, milliseconds * 1000000}, NULL);
}

static void wait_for(const size_t *word, size_t value) {
  while (aotc_atomic_load_acquire(word) != value)
    sched_yield();
}

/* Plain memory, so that ThreadSanitizer checks that the pool orders it. */
struct tally {
  size_t step;
  size_t sums[MOST_TASKS];
};

static void add_step(void *context, size_t index) {
  struct tally *tally = context;
  /* Lets the other threads in, which tasks as short as this would otherwise outrun. */
  if (tally->step % 64 == index)
    sched_yield();
  tally->sums[index] += tally->step;
}

static void call_and_check(aotc_pool *pool, size_t step, size_t count) {
  struct tally tally = {.step = step};
  aotc_pool_parallel_for(pool, add_step, &tally, count);
  for (size_t index = 0; index < MOST_TASKS; ++index)
    REQUIRE(tally.sums[index] == (index < count ? step : 0));
}

static void *test_many_calls(void *pool) {
  for (size_t call = 1; call <= CALLS; ++call) {
    call_and_check(pool, call, call % (MOST_TASKS + 1));
    /* About as long as a thread spins, so that calls meet threads on their way to sleep. */
    if (call % 500 == 0)
      sleep_milliseconds(1);
  }
  return NULL;
}

static void test_two_callers(aotc_pool *pool) {
  pthread_t other;
  REQUIRE(pthread_create(&other, NULL, test_many_calls, pool) == 0);
  test_many_calls(pool);
  pthread_join(other, NULL);
}

static void call_from_a_task(void *pool, size_t index) {
  call_and_check(pool, index + 1, MOST_TASKS);
}

struct meeting {
  bool outlasts_spinning;
  size_t arrived;
  pthread_t threads[THREADS];
};

/* Holds each thread in its first task until all have one, so that none takes another's. */
static void meet(void *context, size_t index) {
  struct meeting *meeting = context;
  meeting->threads[index] = pthread_self();
  aotc_atomic_add_release(&meeting->arrived, 1);
  wait_for(&meeting->arrived, THREADS);
  /* The others, and the caller too, then go to sleep and have to be woken. */
  if (meeting->outlasts_spinning && index == 1)
    sleep_milliseconds(5);
}

static struct meeting hold_meeting(aotc_pool *pool, bool outlasts_spinning) {
  struct meeting meeting = {.outlasts_spinning = outlasts_spinning};
  aotc_pool_parallel_for(pool, meet, &meeting, THREADS);
  return meeting;
}

static void test_indices_keep_their_threads(aotc_pool *pool) {
  struct meeting first = hold_meeting(pool, false);
  REQUIRE(pthread_equal(first.threads[0], pthread_self()));
  for (int round = 0; round < 100; ++round) {
    struct meeting next = hold_meeting(pool, round % 20 == 0);
    for (size_t index = 0; index < THREADS; ++index)
      REQUIRE(pthread_equal(next.threads[index], first.threads[index]));
  }
}

static size_t is_frozen;

static void freeze(int signal) {
  (void)signal;
  aotc_atomic_store_release(&is_frozen, 1);
  while (aotc_atomic_load_acquire(&is_frozen))
    sleep_milliseconds(1);
}

static void test_a_stopped_thread_stalls_nothing(void) {
  aotc_pool *pool = aotc_pool_create(THREADS);
  pthread_t worker = hold_meeting(pool, false).threads[1];
  /* By now it is asleep, and does not hold its mutex. */
  sleep_milliseconds(100);
  REQUIRE(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = freeze}, NULL) == 0);
  REQUIRE(pthread_kill(worker, SIGUSR1) == 0);
  wait_for(&is_frozen, 1);
  for (size_t call = 1; call <= 100; ++call)
    call_and_check(pool, call, THREADS);
  aotc_atomic_store_release(&is_frozen, 0);
  aotc_pool_destroy(pool);
}

static void test_idling_is_free(aotc_pool *pool) {
  call_and_check(pool, 1, THREADS);
  sleep_milliseconds(50);
  clock_t start = clock();
  sleep_milliseconds(200);
  REQUIRE(clock() - start < CLOCKS_PER_SEC / 100);
}

int main(void) {
  REQUIRE(aotc_pool_create(0) == NULL);
  REQUIRE(aotc_pool_create(SIZE_MAX) == NULL);
  aotc_pool_destroy(NULL);
  call_and_check(NULL, 1, MOST_TASKS);
  for (size_t round = 0; round < 40; ++round) {
    aotc_pool *pool = aotc_pool_create(1 + round % 5);
    REQUIRE(pool != NULL);
    call_and_check(pool, 1, round % MOST_TASKS);
    aotc_pool_destroy(pool);
  }

  aotc_pool *pool = aotc_pool_create(THREADS);
  test_many_calls(pool);
  test_two_callers(pool);
  aotc_pool_parallel_for(pool, call_from_a_task, pool, MOST_TASKS);
  test_indices_keep_their_threads(pool);
  test_idling_is_free(pool);
  aotc_pool_destroy(pool);
  test_a_stopped_thread_stalls_nothing();
  return 0;
}
