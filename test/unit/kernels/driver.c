/* Calls each case of a suite on the bytes of the file `inputs`, and writes the file `outputs`. */

#include "m.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Memory is filled with this byte, which makes NaNs of floats that are read before being written.
 */
enum { RUBBISH = 0xFF, MARGIN = 128, MOST_BUFFERS = 32 };

struct Buffer {
  unsigned char *block, *original;
  void *data;
  size_t size;
};

static struct Buffer buffers[MOST_BUFFERS];
static size_t buffer_count;
static FILE *inputs, *outputs;

static void fail(const char *name, const char *problem) {
  printf("%s: %s\n", name, problem);
  exit(1);
}

/* The data is aligned to `alignment`, and to nothing larger. */
static struct Buffer allocate(size_t size, size_t alignment) {
  size_t total = size + 2 * (MARGIN + alignment);
  unsigned char *block = memset(malloc(total), RUBBISH, total), *data = block + MARGIN;
  while ((uintptr_t)data % (2 * alignment) != alignment)
    ++data;
  return (struct Buffer){block, NULL, data, size};
}

static void check_margins(const char *name, const struct Buffer *buffer) {
  const unsigned char *before = (unsigned char *)buffer->data - MARGIN;
  for (size_t i = 0; i < MARGIN; ++i)
    if (before[i] != RUBBISH || before[MARGIN + buffer->size + i] != RUBBISH)
      fail(name, "wrote outside a buffer");
}

static void output(size_t size, size_t alignment) {
  buffers[buffer_count++] = allocate(size, alignment);
}

static void input(size_t size, size_t alignment) {
  output(size, alignment);
  struct Buffer *buffer = &buffers[buffer_count - 1];
  if (fread(buffer->data, 1, size, inputs) != size)
    fail("inputs", "cut short");
  buffer->original = memcpy(malloc(size + 1), buffer->data, size);
}

static void finish(const char *name, int status, int expected_status) {
  if (status != expected_status)
    fail(name, "returned the wrong status");
  for (struct Buffer *buffer = buffers; buffer < buffers + buffer_count; ++buffer) {
    check_margins(name, buffer);
    if (buffer->original && memcmp(buffer->original, buffer->data, buffer->size) != 0)
      fail(name, "changed an input");
    if (!buffer->original && status == 0)
      fwrite(buffer->data, 1, buffer->size, outputs);
    free(buffer->block);
    free(buffer->original);
  }
  buffer_count = 0;
}

#ifdef M_THREADS
static void run_in_reverse(void *calls, aotc_task task, void *context, size_t count) {
  ++*(int *)calls;
  if (count > M_THREADS)
    fail("a layer", "has more parts than threads");
  while (count > 0)
    task(context, --count);
}
#endif

int main(void) {
  inputs = fopen("inputs", "rb");
  outputs = fopen("outputs", "wb");
  struct Buffer memory = allocate(M_ARENA_SIZE, M_ARENA_ALIGN);
  void *arena = memory.data;
  if (!inputs || !outputs || m_init(arena) != 0)
    fail("main", "cannot start");
#ifdef M_THREADS
  int divided_layers = 0;
  m_attach(arena, run_in_reverse, &divided_layers);
#endif

#include "cases.inc"

#ifdef M_THREADS
  if (divided_layers == 0)
    fail("main", "no layer was divided");
#endif
  check_margins("the arena", &memory);
  return fclose(outputs);
}
