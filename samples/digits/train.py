"""Trains the sample's convolutional network and writes it beside this file as a frozen GraphDef.

    .venv/bin/pip install -r requirements/samples.txt && .venv/bin/python samples/digits/train.py

The data is scikit-learn's copy of "Optical Recognition of Handwritten Digits" by E. Alpaydin and
C. Kaynak (1998), from the UCI Machine Learning Repository: 1,797 images of 8x8 pixels from 0 to 16.
"""

from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from keras import layers
from sklearn.datasets import load_digits
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

IMAGE_SHAPE = (8, 8, 1)
HELD_OUT = 297  # the last images, one of which is in main.c


def build_network() -> keras.Model:
    return keras.Sequential(
        [
            keras.Input(IMAGE_SHAPE),
            layers.Rescaling(1 / 16),
            layers.Conv2D(16, 3, padding="same", activation="relu"),
            layers.MaxPooling2D(),
            layers.Conv2D(32, 3, padding="same", activation="relu"),
            layers.MaxPooling2D(),
            layers.Flatten(),
            layers.Dense(10, activation="softmax"),
        ]
    )


def freeze(network: keras.Model) -> bytes:
    """A GraphDef from `pixels` to `probabilities`, with the weights as constants."""
    function = tf.function(lambda x: tf.identity(network(x), "probabilities"), autograph=False)
    concrete = function.get_concrete_function(tf.TensorSpec((1, *IMAGE_SHAPE), name="pixels"))
    graph = convert_variables_to_constants_v2(concrete).graph.as_graph_def()
    needed = tf.compat.v1.graph_util.extract_sub_graph(graph, ["probabilities"])
    return bytes(needed.SerializeToString(deterministic=True))


def main() -> None:
    keras.utils.set_random_seed(0)
    tf.config.experimental.enable_op_determinism()
    pixels, labels = load_digits(return_X_y=True)
    images = pixels.reshape(-1, *IMAGE_SHAPE).astype(np.float32)

    network = build_network()
    network.compile("adam", "sparse_categorical_crossentropy", metrics=["accuracy"])
    network.fit(images[:-HELD_OUT], labels[:-HELD_OUT], epochs=40, verbose=0)
    _, accuracy = network.evaluate(images[-HELD_OUT:], labels[-HELD_OUT:], verbose=0)
    print(f"Accuracy on {HELD_OUT} held-out images: {accuracy:.1%}")
    Path(__file__).with_name("model.pb").write_bytes(freeze(network))


if __name__ == "__main__":
    main()
