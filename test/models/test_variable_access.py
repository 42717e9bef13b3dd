"""A program keeps a model's variables over a restart."""

import subprocess

import numpy as np
import tensorflow as tf

from harness import ModelTest, floats
from saving import by_key, save, trace

KEEPER = """
static char kept[64];
int keep(void *arena, const char *name, int restores) {
  size_t size;
  void *variable = m_variable(arena, name, &size);
  if (!variable)
    return -1;
  memcpy(restores ? variable : kept, restores ? kept : variable, size);
  return (int)size;
}
"""


class VariableAccessTest(ModelTest):
    def test_saves_and_restores(self):
        calls, total = tf.Variable(0, name="calls"), tf.Variable(floats(5), name="layer/total")

        def step(x):
            return {"calls": calls.assign_add(1), "total": total.assign_add(x)}

        x = floats(5, low=1)
        traced = trace(step, [x])
        folder = save(self.new_path(), traced, [calls, total])
        compiled = self.compile(folder, "--threads", "2", c_code=KEEPER)
        library, arena = compiled.library, compiled.arena
        self.assert_answers(compiled, [x], by_key(traced(tf.constant(x))))

        self.assertEqual(library.keep(arena, b"layer/total", 0), x.nbytes)
        self.assertEqual(library.m_init(arena), 0)
        self.assertEqual(library.keep(arena, b"layer/total", 1), x.nbytes)
        self.assertEqual(library.keep(arena, b"layer", 1), -1)
        expected = by_key(traced(tf.constant(x))) | {"calls": np.int32(1)}
        self.assert_answers(compiled, [x], expected)

        for language in (["-xc", "-std=c99"], ["-xc++"]):
            strict = ["clang-22", *language, "-pedantic", "-Wall", "-Wno-unused", "-Werror"]
            subprocess.run(
                [*strict, "-fsyntax-only", "-"], input=compiled.header, text=True, check=True
            )
