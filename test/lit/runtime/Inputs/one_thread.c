/* What the atomics and the queue do when nothing runs beside them. */

#include "aotc_atomics.h"
#include "aotc_queue.h"
#include "require.h"

#include <stdint.h>
#include <string.h>

/* It has bits in each byte, so that an access of the wrong width shows. */
static const size_t large = SIZE_MAX / 3;

#define TEST_LOAD_AND_STORE(load_order, store_order)                                               \
  do {                                                                                             \
    size_t words[3] = {1, 2, 3};                                                                   \
    aotc_atomic_store_##store_order(&words[1], large);                                             \
    REQUIRE(words[0] == 1 && words[1] == large && words[2] == 3);                                  \
    REQUIRE(aotc_atomic_load_##load_order(&words[1]) == large);                                    \
  } while (0)

#define TEST_UPDATES(order)                                                                        \
  do {                                                                                             \
    size_t word = large;                                                                           \
    REQUIRE(aotc_atomic_add_##order(&word, large) == large && word == 2 * large);                  \
    REQUIRE(aotc_atomic_exchange_##order(&word, large) == 2 * large && word == large);             \
    size_t near_miss = large ^ ~(SIZE_MAX >> 1);                                                   \
    REQUIRE(aotc_atomic_compare_exchange_##order(&word, near_miss, 7) == large && word == large);  \
    REQUIRE(aotc_atomic_compare_exchange_##order(&word, large, 7) == large && word == 7);          \
  } while (0)

static void test_atomics(void) {
  TEST_LOAD_AND_STORE(relaxed, relaxed);
  TEST_LOAD_AND_STORE(acquire, release);
  TEST_LOAD_AND_STORE(seq_cst, seq_cst);
  TEST_UPDATES(relaxed);
  TEST_UPDATES(acquire);
  TEST_UPDATES(release);
  TEST_UPDATES(acq_rel);
  TEST_UPDATES(seq_cst);
}

enum { ITEM_SIZE = 11, MOST_ITEMS = 4 };

static void fill_and_drain(aotc_queue *queue, size_t capacity) {
  char item[ITEM_SIZE + 1];
  REQUIRE(!aotc_queue_try_pop(queue, item));
  for (size_t index = 0; index <= capacity; ++index) {
    memset(item, 'a' + (int)index, sizeof item);
    REQUIRE(aotc_queue_try_push(queue, item) == (index < capacity));
  }
  for (size_t index = 0; index < capacity; ++index) {
    memset(item, '?', sizeof item);
    REQUIRE(aotc_queue_try_pop(queue, item));
    REQUIRE(item[0] == 'a' + (int)index && item[ITEM_SIZE - 1] == item[0] &&
            item[ITEM_SIZE] == '?');
  }
}

static void test_queue(size_t capacity) {
  size_t storage[AOTC_QUEUE_WORDS(MOST_ITEMS, ITEM_SIZE) + 1];
  size_t *guard = &storage[AOTC_QUEUE_WORDS(capacity, ITEM_SIZE)];
  *guard = large;
  aotc_queue queue;
  REQUIRE(aotc_queue_init(&queue, storage, capacity, ITEM_SIZE));
  fill_and_drain(&queue, capacity);

  /* Takes the queue back two laps, to where its counters are about to wrap round. */
  queue.pushes -= 2 * capacity;
  queue.pops -= 2 * capacity;
  for (size_t index = 0; index < capacity; ++index)
    storage[AOTC_QUEUE_WORDS(index, ITEM_SIZE)] -= 4 * capacity;
  for (int lap = 0; lap < 3; ++lap)
    fill_and_drain(&queue, capacity);
  REQUIRE(*guard == large);
}

int main(void) {
  test_atomics();
  test_queue(1);
  test_queue(MOST_ITEMS);
  aotc_queue queue;
  REQUIRE(!aotc_queue_init(&queue, NULL, 0, ITEM_SIZE));
  REQUIRE(!aotc_queue_init(&queue, NULL, 6, ITEM_SIZE));
  return 0;
}
