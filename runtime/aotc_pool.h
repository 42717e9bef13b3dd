/* A pool of POSIX threads for models compiled with --threads:
 *
 *     aotc_pool *pool = aotc_pool_create(4);
 *     model_attach(arena, aotc_pool_parallel_for, pool);
 */

#ifndef AOTC_POOL_H
#define AOTC_POOL_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Each model's header has these too. */
#ifndef AOTC_PARALLEL_FOR_DEFINED
#define AOTC_PARALLEL_FOR_DEFINED
typedef void (*aotc_task)(void *context, size_t index);
/* Calls task(context, i) once for each i < count, on any threads, and returns when all are done. */
typedef void (*aotc_parallel_for)(void *pool, aotc_task task, void *context, size_t count);
#endif

typedef struct aotc_pool aotc_pool;

/* `threads` counts the calling thread, so one fewer are started. Returns NULL if it is 0, or if
 * memory or threads run out. */
aotc_pool *aotc_pool_create(size_t threads);

/* Ends the threads. No call may still be using the pool. NULL is ignored. */
void aotc_pool_destroy(aotc_pool *pool);

/* An aotc_parallel_for. The calling thread takes part. It runs every task itself if `pool` is NULL
 * or busy with another call, so tasks must not wait for each other. */
void aotc_pool_parallel_for(void *pool, aotc_task task, void *context, size_t count);

#ifdef __cplusplus
}
#endif

#endif
