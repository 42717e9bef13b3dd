#include "aotc_pool.h"
#include "divided.h"
#include "serial.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { INPUTS = 33 * 33 * 16, OUTPUTS = 16 * 16 * 64 };
static float image[INPUTS], expected[OUTPUTS];

static void *compare(void *pool) {
  void *arena = aligned_alloc(DIVIDED_ARENA_ALIGN, DIVIDED_ARENA_SIZE);
  float *features = malloc(sizeof expected);
  memset(arena, 0xFF, DIVIDED_ARENA_SIZE);
  if (divided_init(arena) != 0)
    abort();
  if (pool)
    divided_attach(arena, aotc_pool_parallel_for, pool);
  for (int call = 0; call < 3; ++call) {
    memset(features, 0, sizeof expected);
    if (divided_run(arena, image, features) != 0 ||
        memcmp(features, expected, sizeof expected) != 0)
      abort();
  }
  free(features);
  free(arena);
  return NULL;
}

int main(void) {
  static _Alignas(SERIAL_ARENA_ALIGN) char arena[SERIAL_ARENA_SIZE];
  for (int i = 0; i < INPUTS; ++i)
    image[i] = 1.0f / (float)(i + 1);
  if (serial_init(arena) != 0 || serial_run(arena, image, expected) != 0)
    return 1;

  aotc_pool *pool = aotc_pool_create(3);
  compare(NULL);
  compare(pool);
  pthread_t other;
  if (!pool || pthread_create(&other, NULL, compare, pool) != 0)
    return 1;
  compare(pool);
  pthread_join(other, NULL);
  aotc_pool_destroy(pool);
  return 0;
}
