/* Unless BENCH_RUNS says how many, a computer makes runs for a second, and a board makes ten. */
#if defined(BENCH_RUNS)
#define HAS_TIME_LEFT(runs, spent) true
#elif defined(IS_HOSTED_TIME)
#define BENCH_RUNS 100000
#define HAS_TIME_LEFT(runs, spent) ((runs) < 10 || (spent) < 1000000000)
#else
#define BENCH_RUNS 10
#define HAS_TIME_LEFT(runs, spent) true
#endif

static uint64_t samples[BENCH_RUNS];

static uint64_t lesser(uint64_t a, uint64_t b) { return a < b ? a : b; }

/* Small C libraries cannot print 64 bits. */
static void print_number(const char *label, uint64_t number) {
  unsigned long billions = (unsigned long)(number / 1000000000);
  unsigned long rest = (unsigned long)(number % 1000000000);
  if (billions)
    printf(" %s=%lu%09lu", label, billions, rest);
  else
    printf(" %s=%lu", label, rest);
}

static int do_nothing(size_t rows) {
  (void)rows;
  return 0;
}

/* Both are volatile so that every measurement, the empty one too, takes the same path. */
static int (*volatile measured)(size_t rows);
static volatile int status;

static uint64_t time_calls(size_t rows, uint64_t repeats) {
  start_clock();
  while (repeats-- > 0)
    status = measured(rows);
  return read_clock();
}
static uint64_t (*volatile measure)(size_t rows, uint64_t repeats) = time_calls;

static uint64_t time_nothing(void) {
  uint64_t least = UINT64_MAX;
  measured = do_nothing;
  for (int i = 0; i < 100; ++i)
    least = lesser(least, measure(0, 1));
  return least;
}

#ifdef LAYER_COUNT
/* The last of each is for what comes before the first layer. */
static uint64_t layer_spent[LAYER_COUNT + 1], layer_least[LAYER_COUNT + 1];
static uint32_t layer_calls[LAYER_COUNT + 1];
static int32_t current_layer = LAYER_COUNT;
static uint64_t probe_cost;

/* The model calls this before each layer, and before it returns. */
int aotc_probe(const int32_t *layer) {
  uint64_t spent = read_clock();
  layer_spent[current_layer] += spent - lesser(spent, probe_cost);
  current_layer = *layer;
  ++layer_calls[current_layer];
  start_clock();
  return 0;
}

#ifdef IS_HOSTED_TIME
/* A processor's clock varies. The layers' least times are from its fastest, so that is measured
   between the runs. */
#define ADDITIONS 80000
static uint64_t adding_least, since_adding;

/* Each addition waits for the one before, and so takes a cycle. */
static void time_adding(void) {
#define ADD                                                                                        \
  __asm__ volatile("" : "+r"(sum), "+r"(step));                                                    \
  sum += step;
  size_t sum = 0, step = 1;
  start_clock();
  for (int i = 0; i < ADDITIONS / 8; ++i) {
    ADD ADD ADD ADD ADD ADD ADD ADD
  }
  adding_least = lesser(adding_least, read_clock() - probe_cost);
  since_adding = 0;
}
#endif

static void open_profile(void) {
  static int (*volatile probe)(const int32_t *) = aotc_probe;
  const int32_t none = LAYER_COUNT;
  uint64_t least = UINT64_MAX;
  probe_cost = 0;
  for (int i = 0; i < 100; ++i) {
    probe(&none);
    layer_spent[none] = 0;
    probe(&none);
    least = lesser(least, layer_spent[none]);
  }
  probe_cost = least;
  memset(layer_least, 0xFF, sizeof layer_least);
#ifdef IS_HOSTED_TIME
  adding_least = UINT64_MAX;
  time_adding();
#endif
}

static uint64_t run_once(size_t rows, uint64_t repeats) {
  uint64_t total = 0;
  (void)repeats;
  memset(layer_spent, 0, sizeof layer_spent);
  memset(layer_calls, 0, sizeof layer_calls);
  status = measured(rows);
  for (size_t i = 0; i != LAYER_COUNT; ++i) {
    total += layer_spent[i];
    layer_least[i] = lesser(layer_least[i], layer_spent[i]);
  }
#ifdef IS_HOSTED_TIME
  since_adding += total;
  if (since_adding > 10 * adding_least)
    time_adding();
#endif
  return total;
}

#ifdef IS_HOSTED_TIME
/* How long this machine takes just to read as many bytes, from whichever cache holds them. */
static uint64_t time_reading(size_t bytes) {
  static void *(*volatile search)(const void *, int, size_t) = memchr;
  uint64_t least = UINT64_MAX, repeats = 1 + 100000 / (bytes + 64);
  void *memory = malloc(bytes + 1);
  if (!memory)
    return 0;
  memset(memory, 1, bytes);
  for (int i = 0; i < 5; ++i) {
    start_clock();
    for (uint64_t j = 0; j < repeats; ++j)
      search(memory, 0, bytes);
    least = lesser(least, read_clock());
  }
  free(memory);
  return least * 1000 / repeats;
}

/* Before a layer's weights are read again, those of all layers that run as often go by. */
static double time_weight(uint64_t calls) {
  uint64_t weights = 1;
  for (size_t i = 0; i != LAYER_COUNT; ++i)
    weights += layer_calls[i] >= calls ? layer_bytes[i].weights : 0;
  return (double)time_reading(weights) / weights;
}
#endif

static void print_profile(void) {
#ifdef IS_HOSTED_TIME
  uint64_t calls = 0;
  double time_per_weight = 0;
  print_number("megahertz", ADDITIONS * 1000 / adding_least);
#endif
  for (size_t i = 0; i != LAYER_COUNT; ++i) {
    if (layer_calls[i] == 0)
      continue;
    printf("\n ");
    print_number("layer", i);
    print_number("calls", layer_calls[i]);
    print_number("least", layer_least[i]);
#ifdef IS_HOSTED_TIME
    if (layer_calls[i] != calls)
      time_per_weight = time_weight(calls = layer_calls[i]);
    print_number("reading_ps", time_reading(layer_bytes[i].others) +
                                   (uint64_t)(time_per_weight * layer_bytes[i].weights));
#endif
  }
}

#else
static uint64_t empty_cost;
static void open_profile(void) {}
static void print_profile(void) {}
static uint64_t run_once(size_t rows, uint64_t repeats) {
  uint64_t spent = measure(rows, repeats);
  return (spent - lesser(spent, empty_cost)) / repeats;
}
#endif

static int compare_samples(const void *a, const void *b) {
  uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
  return (first > second) - (first < second);
}

static void print_percentile(const char *label, size_t runs, size_t percent) {
  print_number(label, samples[(runs * percent + 99) / 100 - 1]);
}

static bool benchmark(const struct call *call) {
  const struct entry *entry = call->entry;
  uint64_t repeats = 1, spent = 0, clock_cost = time_nothing();
  size_t runs = 0;
  for (size_t i = 0; i < entry->input_count; ++i)
    memcpy(entry->tensors[i].buffer, call->values[i].elements,
           bytes_of(&entry->tensors[i], call->rows));
  measured = entry->call;
  open_profile();
#ifndef LAYER_COUNT
  empty_cost = clock_cost;
#endif
#if !defined(IS_EXACT) && !defined(LAYER_COUNT)
  /* The first call fills the caches. One that is too short for the clock is timed in groups. */
  run_once(call->rows, 1);
  repeats = 1 + 20 * clock_cost / (run_once(call->rows, 1) + 1);
#endif
  for (; status == 0 && runs < BENCH_RUNS && HAS_TIME_LEFT(runs, spent); ++runs) {
    samples[runs] = run_once(call->rows, repeats);
    spent += samples[runs] * repeats + clock_cost;
  }

  printf("%s unit=" UNIT, entry->name);
  if (status != 0) {
    printf(" status=%d\n", status);
    return false;
  }
  qsort(samples, runs, sizeof *samples, compare_samples);
  print_number("runs", runs);
  print_number("least", samples[0]);
  print_percentile("p50", runs, 50);
  print_percentile("p90", runs, 90);
  print_percentile("p99", runs, 99);
  print_percentile("most", runs, 100);
  print_profile();
  printf("\n");
  return true;
}

int main(void) {
  start_model();
  open_clock();
  for (size_t i = 0; i < COUNT(calls); ++i)
    if (!benchmark(&calls[i]))
      break;
  return EXIT_SUCCESS;
}
