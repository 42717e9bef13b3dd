/* Each thread has a seat, and a call deals its indices out to the seats, always in the same way.
 * A thread runs its own share first, which keeps its data in its cache from call to call. Then it
 * helps with the others' shares, so a thread that is asleep or descheduled holds nobody up. */

#ifndef _POSIX_C_SOURCE
#define _POSIX_C_SOURCE 200809L
#endif

#include "aotc_pool.h"

#include "aotc_atomics.h"

#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <time.h>

/* POWER's cache line, and the pair of lines that x86 fetches together. */
#define OWN_CACHE_LINE __attribute__((aligned(128)))

enum {
  SPINS_PER_CLOCK_READING = 64,
  /* A longer wait may mean that the awaited thread needs this core. */
  NANOSECONDS_BEFORE_YIELDING = 100 * 1000,
  /* Long enough to bridge the serial layers between two calls. */
  NANOSECONDS_BEFORE_SLEEPING = 1000 * 1000
};

/* One cache line carries a share to its thread and reports it done. The plain fields may be read
 * only after claiming an index, because the call cannot end before that index is finished. */
struct share {
  size_t unclaimed;  /* atomic */
  size_t unfinished; /* atomic */
  size_t call;       /* atomic */
  size_t end;
  aotc_task task;
  void *context;
} OWN_CACHE_LINE;

struct seat {
  struct share share;
  size_t is_asleep; /* atomic; changes only under the mutex */
  pthread_mutex_t mutex;
  pthread_cond_t woken;
  pthread_t thread;
  aotc_pool *pool;
};

struct aotc_pool {
  size_t is_busy OWN_CACHE_LINE;   /* atomic */
  size_t calls;                    /* belongs to whoever set is_busy */
  size_t is_ending OWN_CACHE_LINE; /* atomic */
  size_t threads;
  struct seat seats[]; /* the first is the caller's */
};

static int64_t nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

typedef bool condition(const struct seat *subject);

static bool has_work_or_must_end(const struct seat *seat) {
  return aotc_atomic_load_seq_cst(&seat->share.unclaimed) != 0 ||
         aotc_atomic_load_seq_cst(&seat->pool->is_ending) != 0;
}

static bool is_finished(const struct seat *seat) {
  return aotc_atomic_load_seq_cst(&seat->share.unfinished) == 0;
}

/* Returns whether the condition came true in time. */
static bool spin_until(condition *holds, const struct seat *subject) {
  for (int64_t start = 0;;) {
    for (int spin = 0; spin < SPINS_PER_CLOCK_READING; ++spin) {
      if (holds(subject))
        return true;
      aotc_spin_hint();
    }
    int64_t now = nanoseconds();
    if (start == 0)
      start = now;
    if (now - start > NANOSECONDS_BEFORE_SLEEPING)
      return false;
    if (now - start > NANOSECONDS_BEFORE_YIELDING)
      sched_yield();
  }
}

/* The sleeper sets its flag and then tests the condition. A waker makes the condition true and then
 * tests the flag. All four are sequentially consistent, so one of the two sees the other. The
 * writes are exchanges, since QEMU on x86 lets AArch64's loads pass such a plain store.
 *
 * A woken thread spins again even if others have taken its work meanwhile. Otherwise it would
 * never catch up with calls that are shorter than a wake-up. */
static void wait_until(condition *holds, const struct seat *subject, struct seat *self) {
  while (!spin_until(holds, subject)) {
    pthread_mutex_lock(&self->mutex);
    aotc_atomic_exchange_seq_cst(&self->is_asleep, true);
    if (holds(subject))
      aotc_atomic_store_relaxed(&self->is_asleep, false);
    while (aotc_atomic_load_relaxed(&self->is_asleep))
      pthread_cond_wait(&self->woken, &self->mutex);
    pthread_mutex_unlock(&self->mutex);
  }
}

static void wake(struct seat *seat) {
  if (!aotc_atomic_load_seq_cst(&seat->is_asleep))
    return;
  pthread_mutex_lock(&seat->mutex);
  aotc_atomic_store_relaxed(&seat->is_asleep, false);
  pthread_mutex_unlock(&seat->mutex);
  pthread_cond_signal(&seat->woken);
}

/* Returns whether it ran any task. It leaves a later call's share alone: its owner is about to see
 * it. That test is only for the sake of caches, and does no harm if the next call overtakes it. */
static bool run_share(aotc_pool *pool, struct share *share, size_t call) {
  bool ran_any = false;
  size_t left;
  while ((left = aotc_atomic_load_acquire(&share->unclaimed)) != 0 &&
         aotc_atomic_load_relaxed(&share->call) == call) {
    if (aotc_atomic_compare_exchange_acquire(&share->unclaimed, left, left - 1) != left)
      continue;
    share->task(share->context, share->end - left);
    if (aotc_atomic_add_seq_cst(&share->unfinished, (size_t)-1) == 1)
      wake(&pool->seats[0]);
    ran_any = true;
  }
  return ran_any;
}

/* Each thread starts with its neighbour, so that helpers spread out. */
static void help_others(aotc_pool *pool, size_t own, size_t call) {
  for (size_t index = own + 1; index < pool->threads; ++index)
    run_share(pool, &pool->seats[index].share, call);
  for (size_t index = 0; index < own; ++index)
    run_share(pool, &pool->seats[index].share, call);
}

static void *serve(void *argument) {
  struct seat *seat = argument;
  aotc_pool *pool = seat->pool;
  for (;;) {
    wait_until(has_work_or_must_end, seat, seat);
    if (aotc_atomic_load_relaxed(&pool->is_ending))
      return NULL;
    size_t call = aotc_atomic_load_relaxed(&seat->share.call);
    if (run_share(pool, &seat->share, call))
      help_others(pool, (size_t)(seat - pool->seats), call);
  }
}

static void deal(aotc_pool *pool, aotc_task task, void *context, size_t count) {
  size_t each = count / pool->threads, extra = count % pool->threads;
  for (size_t index = 0, end = 0; end < count; ++index) {
    struct seat *seat = &pool->seats[index];
    size_t size = each + (index < extra);
    end += size;
    seat->share.end = end;
    seat->share.task = task;
    seat->share.context = context;
    aotc_atomic_store_relaxed(&seat->share.call, pool->calls);
    aotc_atomic_store_relaxed(&seat->share.unfinished, size);
    aotc_atomic_exchange_seq_cst(&seat->share.unclaimed, size);
    wake(seat);
  }
}

void aotc_pool_parallel_for(void *opaque_pool, aotc_task task, void *context, size_t count) {
  aotc_pool *pool = opaque_pool;
  if (!pool || count < 2 || aotc_atomic_exchange_acquire(&pool->is_busy, true)) {
    for (size_t index = 0; index < count; ++index)
      task(context, index);
    return;
  }
  size_t call = ++pool->calls;
  deal(pool, task, context, count);
  run_share(pool, &pool->seats[0].share, call);
  help_others(pool, 0, call);
  for (size_t index = 0; index < pool->threads; ++index)
    wait_until(is_finished, &pool->seats[index], &pool->seats[0]);
  aotc_atomic_store_release(&pool->is_busy, false);
}

static bool open_seat(aotc_pool *pool, struct seat *seat) {
  *seat = (struct seat){.pool = pool};
  if (pthread_mutex_init(&seat->mutex, NULL) != 0)
    return false;
  if (pthread_cond_init(&seat->woken, NULL) == 0) {
    if (seat == pool->seats || pthread_create(&seat->thread, NULL, serve, seat) == 0)
      return true;
    pthread_cond_destroy(&seat->woken);
  }
  pthread_mutex_destroy(&seat->mutex);
  return false;
}

aotc_pool *aotc_pool_create(size_t threads) {
  void *memory;
  if (threads == 0 || threads > (SIZE_MAX - sizeof(aotc_pool)) / sizeof(struct seat) ||
      posix_memalign(&memory, __alignof__(aotc_pool),
                     sizeof(aotc_pool) + threads * sizeof(struct seat)) != 0)
    return NULL;
  aotc_pool *pool = memory;
  *pool = (aotc_pool){0};
  /* The new threads do not read the count until the first call gives them work. */
  for (; pool->threads < threads; ++pool->threads) {
    if (!open_seat(pool, &pool->seats[pool->threads])) {
      aotc_pool_destroy(pool);
      return NULL;
    }
  }
  return pool;
}

void aotc_pool_destroy(aotc_pool *pool) {
  if (!pool)
    return;
  aotc_atomic_exchange_seq_cst(&pool->is_ending, true);
  for (size_t index = 1; index < pool->threads; ++index) {
    wake(&pool->seats[index]);
    pthread_join(pool->seats[index].thread, NULL);
  }
  for (size_t index = 0; index < pool->threads; ++index) {
    pthread_cond_destroy(&pool->seats[index].woken);
    pthread_mutex_destroy(&pool->seats[index].mutex);
  }
  free(pool);
}
