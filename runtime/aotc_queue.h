/* A bounded first-in, first-out queue of items of one size. No call waits or allocates, and any
 * number of threads and interrupt handlers may push and pop at once. */

#ifndef AOTC_QUEUE_H
#define AOTC_QUEUE_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The length of the size_t array that holds `capacity` items of `item_size` bytes. */
#define AOTC_QUEUE_WORDS(capacity, item_size)                                                      \
  ((capacity) * (1 + ((item_size) + sizeof(size_t) - 1) / sizeof(size_t)))

/* The fields are private. */
typedef struct aotc_queue {
  size_t *storage;
  size_t item_size;
  size_t capacity;
  size_t pushes;
  size_t pops;
} aotc_queue;

/* Makes an empty queue in `storage`, which has AOTC_QUEUE_WORDS(capacity, item_size) elements and
 * outlives it. Returns false if `capacity` is not a power of two. */
bool aotc_queue_init(aotc_queue *queue, size_t *storage, size_t capacity, size_t item_size);

/* Copies an item in. Returns false if the queue is full; an item counts until its pop returns. */
bool aotc_queue_try_push(aotc_queue *queue, const void *item);

/* Copies the oldest item out. Returns false if there is none, or if its push has not finished. */
bool aotc_queue_try_pop(aotc_queue *queue, void *item);

#ifdef __cplusplus
}
#endif

#endif
