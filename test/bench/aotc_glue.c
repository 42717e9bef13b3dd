/* Gives ctypes what only the generated header knows, and sets up the arena. */
#include <stddef.h>

#include "model.h"
#ifdef THREADS
#include "aotc_pool.h"
#endif

const size_t arena_size = MODEL_ARENA_SIZE;
const size_t arena_alignment = MODEL_ARENA_ALIGN;

/* ENTRY is the first entry point, and TENSORS as many of `tensors` as it has. */
int run(void *arena, void **tensors) { return ENTRY(arena, TENSORS); }

int prepare(void *arena) {
  int status = model_init(arena);
#ifdef THREADS
  aotc_pool *pool = aotc_pool_create(THREADS);
  if (!pool)
    return -1;
  model_attach(arena, aotc_pool_parallel_for, pool);
#endif
  return status;
}
