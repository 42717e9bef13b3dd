"""The models of the sweep. Listing them needs no TensorFlow."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

SEQUENCE, IMAGE, VOLUME = (2, 9, 4), (2, 9, 8, 3), (2, 6, 5, 7, 4)
BY_RANK = {"1D": SEQUENCE, "2D": IMAGE, "3D": VOLUME}


@dataclass(frozen=True)
class Recipe:
    """`make` takes the module keras.layers or keras.applications. Each model has one input."""

    name: str
    make: Callable
    shape: tuple[int, ...]
    is_application: bool = False
    holds_pixels: bool = False
    # A layer with several operands gets the input's parts along axis 1.
    operands: int = 1
    takes_list: bool = True
    # If set, the input holds integers below it.
    classes: int = 0
    training: bool = False


def application(name, size=32, **options):
    def make(applications):
        shape = (size, size, 3)
        # Without its softmax a classifier's small outputs are compared as closely as the large.
        return getattr(applications, name)(
            weights=None, input_shape=shape, classes=10, classifier_activation=None, **options
        )

    return Recipe(name, make, (1, size, size, 3), is_application=True, holds_pixels=True)


def layer(name, *arguments, shape=IMAGE, use=None, **options):
    """`use` holds the recipe's other fields."""
    return Recipe(name, lambda m: getattr(m, name)(*arguments, **options), shape, **(use or {}))


def in_each_rank(pattern, *arguments, **options):
    return [
        layer(pattern.format(rank), *arguments, shape=shape, **options)
        for rank, shape in BY_RANK.items()
    ]


def in_training(recipe):
    return replace(recipe, name=f"{recipe.name}.training", training=True)


APPLICATIONS = [
    application("ConvNeXtTiny"),
    application("DenseNet121"),
    application("EfficientNetB0"),
    application("EfficientNetV2B0"),
    application("InceptionResNetV2", 75),
    application("InceptionV3", 75),
    application("MobileNet", alpha=0.25),
    application("MobileNetV2", alpha=0.35),
    application("MobileNetV3Small"),
    application("NASNetMobile"),
    application("ResNet50"),
    application("ResNet50V2"),
    application("VGG16"),
    application("Xception", 71),
]

sequence = partial(layer, shape=SEQUENCE)
on_pair = partial(layer, shape=(2, 2, 5, 4), use={"operands": 2})
attention = partial(layer, shape=(2, 2, 5, 4), use={"operands": 2, "takes_list": False})
on_integers = partial(layer, shape=(2, 5), use={"classes": 7})

STOCHASTIC = [
    layer("AlphaDropout", 0.3, seed=1),
    layer("BatchNormalization"),
    layer("Dropout", 0.3, seed=1),
    layer("GaussianDropout", 0.3, seed=1),
    layer("GaussianNoise", 0.5, seed=1),
    *in_each_rank("SpatialDropout{}", 0.3, seed=1),
]

on_pixels = partial(layer, use={"holds_pixels": True})
augmenting = partial(on_pixels, seed=1)

# Outside training most of these leave an image as it is.
AUGMENTATIONS = [
    *map(on_pixels, ["AutoContrast", "Equalization"]),
    *map(augmenting, ["AugMix", "CutMix", "MixUp", "Mosaic", "RandAugment", "RandomFlip"]),
    *map(augmenting, ["RandomElasticTransform", "RandomErasing", "RandomGaussianBlur"]),
    *map(augmenting, ["RandomGrayscale", "RandomInvert", "RandomPerspective"]),
    *(
        augmenting(f"Random{effect}", 0.3)
        for effect in ["Brightness", "ColorDegeneration", "Contrast", "Hue", "Rotation"]
    ),
    *(augmenting(f"Random{name}", 0.3) for name in ["Saturation", "Sharpness", "Shear", "Zoom"]),
    augmenting("RandomColorJitter", (0, 255), 0.2, 0.2, 0.2, 0.2),
    augmenting("RandomCrop", 5, 4),
    augmenting("RandomPosterization", 4),
    augmenting("RandomTranslation", 0.2, 0.2),
    augmenting("Solarization", 0.2, 0.5),
    on_pixels("ContrastLimitedAdaptiveHistogramEqualization", tile_grid_size=(2, 2)),
]

# In training mode these take TensorFlow minutes to export.
SLOW_TO_TRACE = {
    "AugMix",
    "ContrastLimitedAdaptiveHistogramEqualization",
    "Equalization",
    "RandAugment",
}

LAYERS = [
    *STOCHASTIC,
    *map(in_training, STOCHASTIC),
    *AUGMENTATIONS,
    *(in_training(recipe) for recipe in AUGMENTATIONS if recipe.name not in SLOW_TO_TRACE),
    *map(layer, ["ActivityRegularization", "ELU", "Flatten", "Identity", "LayerNormalization"]),
    *map(layer, ["LeakyReLU", "PReLU", "RMSNormalization", "Softmax", "UnitNormalization"]),
    *map(on_pair, ["Add", "Average", "Concatenate", "Maximum", "Minimum", "Multiply", "Subtract"]),
    *map(on_pair, ["AdditiveAttention", "Attention"]),
    *in_each_rank("AdaptiveAveragePooling{}", 4),
    *in_each_rank("AdaptiveMaxPooling{}", 4),
    *in_each_rank("AveragePooling{}", 3, 2, "same"),
    *in_each_rank("Conv{}", 6, 3, 2, "same"),
    *in_each_rank("Conv{}Transpose", 5, 3, 2, "same"),
    *in_each_rank("Cropping{}", 1),
    *in_each_rank("GlobalAveragePooling{}"),
    *in_each_rank("GlobalMaxPooling{}"),
    *in_each_rank("MaxPooling{}", 3, 2, "same"),
    *in_each_rank("UpSampling{}", 2),
    *in_each_rank("ZeroPadding{}", 2),
    *in_each_rank("DepthwiseConv{}", 3, depth_multiplier=2)[:2],
    *in_each_rank("SeparableConv{}", 5, 3, 2)[:2],
    *(
        layer(f"ConvLSTM{rank}", 3, 2, shape=(1, 3, *shape[1:]), padding="same")
        for rank, shape in BY_RANK.items()
    ),
    *(sequence(name, 5, return_sequences=True) for name in ["GRU", "LSTM", "SimpleRNN"]),
    *(
        Recipe(cell, lambda m, cell=cell: m.RNN(getattr(m, cell)(5)), SEQUENCE)
        for cell in ["GRUCell", "LSTMCell", "SimpleRNNCell"]
    ),
    Recipe("Bidirectional", lambda m: m.Bidirectional(m.LSTM(5)), SEQUENCE),
    Recipe("Pipeline", lambda m: m.Pipeline([m.Rescaling(2.0), m.CenterCrop(4, 4)]), IMAGE),
    Recipe("RNN", lambda m: m.RNN(m.GRUCell(5), go_backwards=True), SEQUENCE),
    Recipe("SpectralNormalization", lambda m: m.SpectralNormalization(m.Dense(5)), SEQUENCE),
    Recipe(
        "StackedRNNCells",
        lambda m: m.RNN(m.StackedRNNCells([m.LSTMCell(5), m.GRUCell(3)])),
        SEQUENCE,
    ),
    Recipe("TimeDistributed", lambda m: m.TimeDistributed(m.Conv1D(5, 3)), IMAGE),
    attention("GroupQueryAttention", 3, 4, 2),
    attention("MultiHeadAttention", 2, 3),
    layer("Activation", "mish"),
    layer("CenterCrop", 5, 4),
    layer("Dense", 5, "gelu"),
    layer("Discretization", [-1.0, 0.0, 0.5]),
    layer("EinsumDense", "abcd,cde->abe", (9, 5), bias_axes="e"),
    layer("GroupNormalization", 2, shape=VOLUME),
    layer("HashedCrossing", 5, shape=(6, 2), use={"operands": 2, "classes": 7}),
    layer("Lambda", lambda x: x * x + 1),
    layer("Masking"),
    layer("MelSpectrogram", 64, 32, num_mel_bins=8, shape=(2, 256)),
    layer("Normalization", mean=[1.0, 2.0, 3.0], variance=[0.5, 2.0, 4.0]),
    layer("Permute", (3, 1, 2)),
    layer("ReLU", 1.5, 0.1, 0.2),
    layer("RepeatVector", 3, shape=(2, 5)),
    layer("Rescaling", 0.5, 1.0),
    layer("Reshape", (-1, 6)),
    layer("Resizing", 5, 11),
    layer("STFTSpectrogram", "log", 32, 16, shape=(2, 128, 1)),
    layer("TernaryDense", 5),
    on_integers("CategoryEncoding", 7, "count"),
    on_integers("Embedding", 7, 4),
    on_integers("Hashing", 5),
    on_integers("IntegerLookup", vocabulary=[5, 1, 3]),
    on_integers("ReversibleEmbedding", 7, 4),
    on_pair("Dot", 2),
]

# The classes of keras.layers that have no recipe.
LEFT_OUT = {
    *["InputLayer", "Layer", "Wrapper"],  # compute nothing
    *["StringLookup", "TextVectorization"],  # take strings
    *["FlaxLayer", "JaxLayer", "TFSMLayer", "TorchModuleWrapper"],  # hold a foreign model
    "MaxNumBoundingBoxes",  # takes a dictionary of boxes
}

# docs/models.md says why aotc refuses these.
REFUSED = {
    *["HashedCrossing", "Hashing"],
    *["CutMix.training", "MixUp.training", "RandomElasticTransform.training"],
}

RECIPES = {recipe.name: recipe for recipe in LAYERS + APPLICATIONS}
