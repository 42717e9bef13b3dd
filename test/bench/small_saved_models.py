"""TensorFlow's own smallest SavedModels. Peers take and return what those keep in variables."""

from pathlib import Path

import numpy as np
import tensorflow as tf

from program import Program


def signature(path: Path, key: str, inputs: dict[str, np.ndarray], theirs=None) -> Program:
    model = tf.saved_model.load(str(path))

    def call(*tensors):
        return model.signatures[key](**dict(zip(inputs, tensors, strict=True)))

    return Program(call, list(inputs.values()), compiled=path, for_peers=theirs)


def floats(rng: np.random.Generator, *shape: int) -> np.ndarray:
    return rng.normal(size=shape).astype(np.float32)


def half_plus_two(rng: np.random.Generator, path: Path) -> Program:
    return signature(path, "serving_default", {"x": floats(rng, 1)})


def counter(rng: np.random.Generator, path: Path) -> Program:
    """TensorFlow 2 cannot load its reference variable, so a new one gives the answers."""
    theirs = Program(tf.add, [floats(rng, 1), floats(rng, 1)])
    return Program(tf.Variable(0.0).assign_add, [floats(rng)], compiled=path, for_peers=theirs)


def regression(rng: np.random.Generator, path: Path) -> Program:
    def step(x, y, w, b):
        error = w * x + b - y
        return tf.reduce_mean(error**2), w - tf.reduce_mean(error * x), b - tf.reduce_mean(error)

    x, y = floats(rng, 8), floats(rng, 8)
    theirs = Program(step, [x, y, floats(rng, 1), floats(rng, 1)])
    return signature(path, "train", {"x": x, "y": y}, theirs)
