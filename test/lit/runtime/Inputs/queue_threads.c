/* Several producers and consumers share a small queue, and a few atomic words. */

#define _POSIX_C_SOURCE 200809L

#include "aotc_atomics.h"
#include "aotc_queue.h"
#include "require.h"

#include <pthread.h>
#include <sched.h>

enum { PRODUCERS = 3, CONSUMERS = 2, ITEMS_EACH = 20000, CAPACITY = 64 };

struct item {
  size_t producer, serial, checksum;
};

static aotc_queue queue;
static size_t consumed, lock, counted_under_lock;
static unsigned char deliveries[PRODUCERS][ITEMS_EACH];

static size_t checksum_of(struct item item) { return ~(item.serial * PRODUCERS + item.producer); }

static void *produce(void *producer) {
  for (size_t serial = 0; serial < ITEMS_EACH; ++serial) {
    struct item item = {*(const size_t *)producer, serial, 0};
    item.checksum = checksum_of(item);
    while (!aotc_queue_try_push(&queue, &item))
      sched_yield();

    while (aotc_atomic_exchange_acquire(&lock, 1))
      sched_yield();
    ++counted_under_lock;
    aotc_atomic_store_release(&lock, 0);
  }
  return NULL;
}

static void *consume(void *unused) {
  size_t earliest[PRODUCERS] = {0};
  while (aotc_atomic_load_relaxed(&consumed) < PRODUCERS * ITEMS_EACH) {
    struct item item;
    if (!aotc_queue_try_pop(&queue, &item)) {
      sched_yield();
      continue;
    }
    REQUIRE(item.checksum == checksum_of(item));
    REQUIRE(item.serial >= earliest[item.producer]);
    earliest[item.producer] = item.serial + 1;
    ++deliveries[item.producer][item.serial];
    aotc_atomic_add_relaxed(&consumed, 1);
  }
  return unused;
}

int main(void) {
  static size_t storage[AOTC_QUEUE_WORDS(CAPACITY, sizeof(struct item))];
  REQUIRE(aotc_queue_init(&queue, storage, CAPACITY, sizeof(struct item)));
  pthread_t threads[PRODUCERS + CONSUMERS];
  size_t numbers[PRODUCERS + CONSUMERS];
  for (size_t index = 0; index < PRODUCERS + CONSUMERS; ++index) {
    numbers[index] = index;
    REQUIRE(pthread_create(&threads[index], NULL, index < PRODUCERS ? produce : consume,
                           &numbers[index]) == 0);
  }
  for (size_t index = 0; index < PRODUCERS + CONSUMERS; ++index)
    pthread_join(threads[index], NULL);

  REQUIRE(counted_under_lock == PRODUCERS * ITEMS_EACH);
  for (size_t producer = 0; producer < PRODUCERS; ++producer)
    for (size_t serial = 0; serial < ITEMS_EACH; ++serial)
      REQUIRE(deliveries[producer][serial] == 1);
  return 0;
}
