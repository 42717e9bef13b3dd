/* A ring of cells in the manner of Dmitry Vyukov's bounded queue. Each cell is a stamp followed by
 * an item. Push number n and pop number n use the same cell, and its stamp says whose turn it is.
 * The numbers wrap round, which is why the capacity is a power of two. */

#include "aotc_queue.h"

#include "aotc_atomics.h"

#include <stdint.h>
#include <string.h>

enum side { PUSH, POP };

static size_t stamp_for(size_t number, enum side side) { return 2 * number + side; }

static size_t *cell_for(const aotc_queue *queue, size_t number) {
  return queue->storage + AOTC_QUEUE_WORDS(number & (queue->capacity - 1), queue->item_size);
}

/* Takes the next number from `counter` and returns its cell, or NULL if that is not ready. It goes
 * round again only after another caller has taken a number, so it never waits for one that stopped.
 */
static size_t *claim_cell(aotc_queue *queue, size_t *counter, enum side side, size_t *number) {
  for (;;) {
    size_t next = aotc_atomic_load_relaxed(counter);
    size_t *cell = cell_for(queue, next);
    size_t lead = aotc_atomic_load_acquire(cell) - stamp_for(next, side);
    if (lead > SIZE_MAX / 2)
      return NULL;
    if (lead == 0 && aotc_atomic_compare_exchange_relaxed(counter, next, next + 1) == next) {
      *number = next;
      return cell;
    }
  }
}

bool aotc_queue_init(aotc_queue *queue, size_t *storage, size_t capacity, size_t item_size) {
  if (capacity == 0 || (capacity & (capacity - 1)) != 0)
    return false;
  queue->storage = storage;
  queue->item_size = item_size;
  queue->capacity = capacity;
  queue->pushes = queue->pops = 0;
  for (size_t number = 0; number < capacity; ++number)
    *cell_for(queue, number) = stamp_for(number, PUSH);
  return true;
}

bool aotc_queue_try_push(aotc_queue *queue, const void *item) {
  size_t number;
  size_t *cell = claim_cell(queue, &queue->pushes, PUSH, &number);
  if (!cell)
    return false;
  memcpy(cell + 1, item, queue->item_size);
  aotc_atomic_store_release(cell, stamp_for(number, POP));
  return true;
}

bool aotc_queue_try_pop(aotc_queue *queue, void *item) {
  size_t number;
  size_t *cell = claim_cell(queue, &queue->pops, POP, &number);
  if (!cell)
    return false;
  memcpy(item, cell + 1, queue->item_size);
  aotc_atomic_store_release(cell, stamp_for(number + queue->capacity, PUSH));
  return true;
}
