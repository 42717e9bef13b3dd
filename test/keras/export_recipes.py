"""Usage: export_recipes.py CACHE NAME...

Gives each model a folder with its SavedModel, its .tflite, an input and TensorFlow's answer.
"""

import shutil
import sys
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

import lite
import networks
from recipes import LEFT_OUT, RECIPES

# Batch statistics need many samples where an image has shrunk to one pixel.
CALIBRATION_BATCH = 16


def require_every_layer():
    named = {name.split(".")[0] for name in RECIPES} | LEFT_OUT
    covered = {getattr(keras.layers, name, None) for name in named}
    missing = [
        name
        for name, member in vars(keras.layers).items()
        if isinstance(member, type) and issubclass(member, keras.Layer) and member not in covered
    ]
    if missing:
        sys.exit(f"recipes.py lacks {missing}")


def random_input(recipe, shape, rng):
    if recipe.classes:
        return rng.integers(0, recipe.classes, shape).astype(np.int32)
    if recipe.holds_pixels:
        return rng.uniform(0, 255, shape).astype(np.float32)
    return rng.normal(size=shape).astype(np.float32)


class OneLayer(keras.Model):
    def __init__(self, recipe):
        super().__init__(dtype="int32" if recipe.classes else "float32")
        self.layer = recipe.make(keras.layers)
        self.operands, self.takes_list = recipe.operands, recipe.takes_list

    def build(self, _):
        """The layer builds itself when called. By default Keras would trace it in training mode."""

    def call(self, x, training=False):
        # Keras hands `training` on by itself.
        if self.operands == 1:
            return self.layer(x)
        parts = [x[:, index] for index in range(self.operands)]
        return self.layer(parts) if self.takes_list else self.layer(*parts)


def export(recipe, destination):
    # The folder gets its name last, so that an interrupted export is not taken for a whole one.
    folder = destination.with_name(f"{destination.name}.partial")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    keras.utils.clear_session()
    keras.utils.set_random_seed(0)
    rng = np.random.default_rng(0)
    x = random_input(recipe, recipe.shape, rng)
    model = recipe.make(keras.applications) if recipe.is_application else OneLayer(recipe)
    if not model.built:
        model(tf.constant(x), training=False)
    networks.seed_weights(model, rng)
    if recipe.is_application:
        batch = random_input(recipe, (CALIBRATION_BATCH, *x.shape[1:]), rng)
        networks.calibrate_batch_norms(model, batch)

    def serve(x):
        return model(x, training=recipe.training)

    archive = keras.export.ExportArchive()
    archive.track(model)
    archive.add_endpoint("serve", serve, [tf.TensorSpec(x.shape, x.dtype, "x")])
    archive.write_out(str(folder / "saved_model"), verbose=False)
    np.savez(folder / "data.npz", input=x, expected=np.asarray(serve(tf.constant(x))))
    try:
        (folder / "model.tflite").write_bytes(lite.convert(folder / "saved_model"))
    except Exception as error:  # The converter's own class of errors is private.
        (folder / "converter_error.txt").write_text(str(error))
    folder.rename(destination)


def main():
    require_every_layer()
    for name in sys.argv[2:]:
        print(f"exporting {name}", flush=True)
        try:
            export(RECIPES[name], Path(sys.argv[1]) / name)
        except Exception as error:
            print(f"Keras cannot export {name}: {error}", flush=True)


if __name__ == "__main__":
    main()
