/* Runs nothing but independent f32 multiply-adds, at the widest vectors that this CPU has. */

#if defined(__AVX512F__)
enum { LANES = 16, CHAINS = 24 };
#elif defined(__AVX__)
enum { LANES = 8, CHAINS = 12 };
#elif defined(__x86_64__)
enum { LANES = 4, CHAINS = 12 };
#else
enum { LANES = 4, CHAINS = 24 };
#endif
enum { STEPS = 100000 };

typedef float Vector __attribute__((vector_size(LANES * sizeof(float))));

const long peak_macs = (long)STEPS * CHAINS * LANES;

/* The chains hide the instruction's latency and fit in registers. Their values come from `state`
   and return to it, so the compiler can neither merge nor drop them. */
int peak_run(float *state) {
  Vector sums[CHAINS];
  Vector factor = state[CHAINS] - (Vector){0};
  for (int i = 0; i < CHAINS; i++)
    sums[i] = state[i] - (Vector){0};
  for (int step = 0; step < STEPS; step++)
#pragma GCC unroll 24
    for (int i = 0; i < CHAINS; i++)
      sums[i] = sums[i] * factor + factor;
  for (int i = 0; i < CHAINS; i++)
    for (int lane = 0; lane < LANES; lane++)
      state[i * LANES + lane + CHAINS + 1] = sums[i][lane];
  return 0;
}
