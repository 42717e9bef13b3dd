/* A SysTick handler pushes to a queue while the main program pushes to it and pops from it. */

#include "aotc_atomics.h"
#include "aotc_queue.h"
#include "require.h"

#include <stdint.h>

#define SYSTICK_CONTROL (*(volatile uint32_t *)0xE000E010)
#define SYSTICK_RELOAD (*(volatile uint32_t *)0xE000E014)
#define SYSTICK_INTERRUPT_ON_CPU_CLOCK 7u

enum { MAIN, HANDLER, CAPACITY = 4, TICKS = 20000 };

struct item {
  size_t producer, serial, inverse;
};

static aotc_queue queue;
static volatile size_t pushed[2];
static size_t popped[2], pushed_by_both;

static void push_next(size_t producer) {
  struct item item = {producer, pushed[producer], ~pushed[producer]};
  if (aotc_queue_try_push(&queue, &item)) {
    ++pushed[producer];
    aotc_atomic_add_relaxed(&pushed_by_both, 1);
  }
}

static void drain(void) {
  for (struct item item; aotc_queue_try_pop(&queue, &item);)
    REQUIRE(item.serial == popped[item.producer]++ && item.inverse == ~item.serial);
}

void SysTick_Handler(void) {
  push_next(HANDLER);
  /* A changing period moves the interrupt through each instruction of the main loop. */
  SYSTICK_RELOAD = 300 + pushed[HANDLER] % 211;
}

static uint32_t interrupts_are_masked(void) {
  uint32_t mask;
  __asm__ volatile("mrs %0, primask" : "=r"(mask));
  return mask;
}

int main(void) {
  static size_t storage[AOTC_QUEUE_WORDS(CAPACITY, sizeof(struct item))];
  REQUIRE(aotc_queue_init(&queue, storage, CAPACITY, sizeof(struct item)));
  SYSTICK_RELOAD = 300;
  SYSTICK_CONTROL = SYSTICK_INTERRUPT_ON_CPU_CLOCK;
  while (pushed[HANDLER] < TICKS) {
    push_next(MAIN);
    drain();
  }

  __asm__ volatile("cpsid i" ::: "memory");
  push_next(MAIN);
  drain();
  REQUIRE(interrupts_are_masked());
  REQUIRE(popped[MAIN] == pushed[MAIN] && popped[HANDLER] == pushed[HANDLER]);
  REQUIRE(pushed_by_both == pushed[MAIN] + pushed[HANDLER] && pushed[MAIN] > TICKS / 10);
  return 0;
}
