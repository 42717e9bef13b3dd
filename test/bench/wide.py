"""The models of the wide suite: many kinds, each in a small standard size."""

from catalog import Model
from operations import OPERATIONS
from program import Deferred

networks = Deferred("wide_networks")
decoder = Deferred("decoder")
training = Deferred("training")
small = Deferred("small_saved_models")


def network(name: str, title: str, function: str | None = None, **options) -> Model:
    """The Keras model that `function`, or else `name`, makes in wide_networks.py."""
    return Model(name, title, build=lambda rng: networks.build(function or name, rng, **options))


def published_tflite(name: str, title: str, **options) -> Model:
    return Model(f"published_{name}", title, f"{name}.tflite", **options)


def published_graph(name: str, title: str, fed: str, shape: tuple[int, ...], result: str) -> Model:
    return Model(
        f"published_{name}",
        title,
        f"{name}.pb",
        build=lambda rng, path: networks.cut_graph(rng, path, fed, shape, result),
        flags=("--input", f"{fed}={','.join(map(str, shape))}", "--output", result),
    )


def published_saved_model(name: str, title: str, function: str, flags: str) -> Model:
    return Model(
        f"published_{name}",
        title,
        name,
        build=lambda rng, path: getattr(small, function)(rng, path),
        flags=tuple(flags.split()),
    )


PUBLISHED = [
    # TFLite rounds the activations of this one, and aotc does not.
    published_tflite(
        "tiny_kws_hybrid", "MLPerf Tiny keyword spotting, int8 weights", tolerance=0.05
    ),
    published_tflite("micro_speech_int8", "Micro speech, int8"),
    published_tflite("mnist_lstm_f32", "MNIST LSTM"),
    published_tflite("mnist_lstm_int8", "MNIST LSTM, int8"),
    published_tflite("mobilenet_v2_int8", "MobileNetV2 from PyTorch, int8"),
    published_tflite("wakeword_streaming_int8", "Streaming wake word, int8"),
    published_tflite("face_detection_f16", "BlazeFace, f16 weights"),
    *(
        published_tflite(f"seanet_{op}{n}_int16", f"SEANet's {op} {n}, int16")
        for op in ("add", "conv", "leaky_relu", "pad", "strided_slice", "sub")
        for n in (0, 2)
    ),
    published_graph("arm_kws_ds_cnn", "Arm's DS-CNN", "Mfcc", (1, 49, 10), "labels_softmax"),
    published_graph("arm_kws_lstm", "Arm's LSTM", "Mfcc", (1, 25, 10), "labels_softmax"),
    published_graph("fsrcnn", "FSRCNN", "IteratorGetNext", (1, 45, 67, 1), "NCHW_output"),
    published_saved_model(
        "half_plus_two", "Half plus two", "half_plus_two", "--signature serving_default"
    ),
    published_saved_model(
        "counter", "Counter", "counter", "--signature incr_counter_by --input delta="
    ),
    published_saved_model(
        "regression_training",
        "Training step, linear regression",
        "regression",
        "--signature train --input x=8 --input y=8",
    ),
]

FORMATS = {
    "saved_model": "SavedModel",
    "graphdef": "GraphDef",
    "tflite": ".tflite",
    "stablehlo": "StableHLO",
}

NETWORKS = [
    network("densenet", "DenseNet-121"),
    network("inception", "InceptionV3"),
    network("convnext", "ConvNeXt-Tiny"),
    network("unet", "U-Net, 128 x 128"),
    network("segmenter", "Segmenter with groups, dilation and resizing"),
    network("odd_sizes", "CNN of 13 to 101 channels, 97 x 131"),
    network("mobilenet_v2_batch8", "MobileNetV2, 96 x 96, batch 8", "mobilenet_v2", batch=8),
    network("small_cnn_batch64", "CNN, 28 x 28, batch 64", "small_cnn", batch=64),
    network("mlp_batch8", "MLP 784-512-256-10, batch 8", "mlp", batch=8),
    network("mlp_batch64", "MLP 784-512-256-10, batch 64", "mlp", batch=64),
    Model("gru", "GRU(128), 100 steps of 40", build=lambda rng: networks.gru(rng, 1)),
    Model("gru_batch8", "GRU(128), batch 8", build=lambda rng: networks.gru(rng, 8)),
    network("causal", "Causal 1-D network, 8 gated layers"),
    Model(
        "decoder",
        "Decoder step, KV cache, int4 weights",
        build=lambda rng: decoder.step(rng),
        flags=("--quantize", "weights-int4"),
    ),
    Model("train_mlp", "Training step, MLP", build=lambda rng: training.mlp(rng)),
    Model("train_cnn", "Training step, CNN", build=lambda rng: training.cnn(rng)),
    *(
        network(f"hybrid_{form}", f"Convolutions and attention, {title}", "hybrid", compiled=form)
        for form, title in FORMATS.items()
    ),
]

WIDE_MODELS = [*PUBLISHED, *NETWORKS, *OPERATIONS]
