/* Times any engine's entry point from C, so that no engine pays for a call from Python. */
#include <stdint.h>
#include <time.h>

/* The 64-bit Linux calling conventions let a function ignore arguments beyond its own, so this one
   type reaches every engine. */
typedef int (*EntryPoint)(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t,
                          uintptr_t, uintptr_t);

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* Returns the mean seconds of `calls` calls, or a negative number if one reports an error. */
double time_calls(EntryPoint run, const uintptr_t a[8], int calls) {
  double start = now();
  for (int i = 0; i < calls; i++)
    if (run(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7]) != 0)
      return -1;
  return (now() - start) / calls;
}
