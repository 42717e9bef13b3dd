/* Reads a handwritten digit with a model that aotc compiled:

     aotc model.pb -o digits.o
     cc main.c digits.o -lm -o digits
*/
#include <stdio.h>

#include "digits.h"

/* A 3 that the model was not trained on, from the data that train.py credits. */
/* clang-format off */
static const float pixels[8 * 8] = {
    0, 0, 13, 16, 16,  5,  0, 0,
    0, 5, 15,  6, 11, 13,  0, 0,
    0, 0,  2,  2, 13,  8,  0, 0,
    0, 0,  4, 16, 15,  2,  0, 0,
    0, 0,  3, 11, 15, 16,  5, 0,
    0, 0,  0,  0,  2, 15, 11, 0,
    0, 0,  3,  4,  9, 16,  6, 0,
    0, 0, 15, 16, 16, 10,  0, 0,
};
/* clang-format on */

/* All the memory that the model writes to, besides its output. */
static _Alignas(DIGITS_ARENA_ALIGN) unsigned char arena[DIGITS_ARENA_SIZE];

int main(void) {
  float probabilities[10];
  if (digits_init(arena) != 0 || digits_run(arena, pixels, probabilities) != 0) {
    fputs("The model could not run.\n", stderr);
    return 1;
  }

  for (int i = 0; i < 8 * 8; i++) {
    char shade = " .+#@"[(int)pixels[i] / 4];
    printf("%c%c%s", shade, shade, i % 8 == 7 ? "\n" : "");
  }
  int best = 0;
  for (int digit = 1; digit < 10; digit++)
    if (probabilities[digit] > probabilities[best])
      best = digit;
  printf("Prediction: %d (probability %.5f)\n", best, probabilities[best]);
  return 0;
}
