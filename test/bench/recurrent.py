"""The peers' forms of the recurrent models.

Converters leave a loop in them, which every peer runs badly. So each is written out twice: step by
step, and with ONNX's LSTM operator. A peer's time is that of its faster form. TFLite's own LSTM
operator needs variable tensors, which LiteRT's C API does not load.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import onnx
import onnx.parser
import tensorflow as tf

UNITS = 128
DTLN_EPSILON = 1e-7


@dataclass
class Forms:
    """A function of one tensor, the same with LSTM operators, and the answers to compare with."""

    unrolled: Callable[[tf.Tensor], tf.Tensor]
    fused_onnx: onnx.ModelProto
    peer_input: np.ndarray
    peer_expected: np.ndarray


@dataclass
class Lstm:
    """Keras's weights, whose gates are in the order input, forget, cell, output."""

    kernel: np.ndarray
    recurrent: np.ndarray
    bias: np.ndarray

    def step(self, gates, c):
        i, f, g, o = tf.split(gates, 4, 1)
        c = tf.sigmoid(f) * c + tf.sigmoid(i) * tf.tanh(g)
        return tf.sigmoid(o) * tf.tanh(c), c

    def single_step(self, x, h, c):
        both = np.concatenate([self.kernel, self.recurrent])
        return self.step(tf.concat([x, h], 1) @ both + self.bias, c)[0]

    def onnx_weights(self, name: str) -> dict[str, np.ndarray]:
        def reorder(weights: np.ndarray) -> np.ndarray:
            i, f, g, o = np.split(weights.T, 4)
            return np.concatenate([i, o, f, g])[None]

        bias = np.concatenate([reorder(self.bias), np.zeros((1, 4 * UNITS), "f")], 1)
        return {
            f"w{name}": reorder(self.kernel),
            f"r{name}": reorder(self.recurrent),
            f"b{name}": bias,
        }


def parse_onnx(body: str, x: np.ndarray, y: np.ndarray, weights: dict) -> onnx.ModelProto:
    model = onnx.parser.parse_model(
        f"""<ir_version: 9, opset_import: ["": 20]>
        main (float{list(x.shape)} input) => (float{list(y.shape)} output) {{ {body} }}"""
    )
    for name, value in weights.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(np.asarray(value), name))
    onnx.checker.check_model(model, full_check=True)
    return model


def lstm(variables: list[tf.Variable], x: np.ndarray, answer: Callable[[], np.ndarray]) -> Forms:
    layer = Lstm(*(variable.numpy() for variable in variables if variable.dtype == tf.float32))

    def unrolled(x):
        # One product for the inputs of all steps.
        rows = tf.split(tf.reshape(x, x.shape[1:]) @ layer.kernel + layer.bias, x.shape[1])
        h, c = layer.step(rows[0], tf.zeros([1, UNITS]))
        for row in rows[1:]:
            h, c = layer.step(row + h @ layer.recurrent, c)
        return tf.reshape(h, [1, 1, UNITS])

    y = answer().reshape(1, 1, UNITS)
    body = f"""steps = Reshape(input, shape)
        all, output = LSTM<hidden_size = {UNITS}>(steps, w, r, b)"""
    weights = {"shape": [x.shape[1], 1, x.shape[2]], **layer.onnx_weights("")}
    return Forms(unrolled, parse_onnx(body, x, y, weights), x, y)


def dtln_onnx(x: np.ndarray, y: np.ndarray, sizes: list[int], layers: list[Lstm], weights: dict):
    def two_layers(source: str, first: int) -> str:
        return "".join(
            f"""all{n}, y{n} = LSTM<hidden_size = {UNITS}>({x}, w{n}, r{n}, b{n}, , h{n}, c{n})\n"""
            for n, x in [(first, source), (first + 1, f"y{first}")]
        )

    body = f"""
        magnitude, frame, h0, c0, h1, c1, h2, c2, h3, c3 = Split<axis = 2>(input, sizes)
        positive = Add(magnitude, epsilon)
        logarithm = Log(positive)
        first = LayerNormalization<epsilon = {DTLN_EPSILON:.7f}>(logarithm, gamma0, beta0)
        {two_layers("first", 0)}
        product0 = MatMul(y1, dense0)
        sum0 = Add(product0, bias0)
        mask0 = Sigmoid(sum0)
        encoded = MatMul(frame, encoder)
        second = LayerNormalization<epsilon = {DTLN_EPSILON:.7f}>(encoded, gamma1, beta1)
        {two_layers("second", 2)}
        product1 = MatMul(y3, dense1)
        sum1 = Add(product1, bias1)
        mask1 = Sigmoid(sum1)
        masked = Mul(encoded, mask1)
        block = MatMul(masked, decoder)
        output = Concat<axis = 2>(mask0, block)"""
    weights = {"sizes": sizes, "epsilon": np.float32(DTLN_EPSILON), **weights}
    for number, layer in enumerate(layers):
        weights |= layer.onnx_weights(str(number))
    return parse_onnx(body, x, y, weights)


def dtln(variables: list[tf.Variable], x: np.ndarray, answer: Callable[[], np.ndarray]) -> Forms:
    """The two networks of the model, on its second block of sound.

    As DTLN's authors deploy it to these engines, the two Fourier transforms and the keeping of the
    state are left to the caller. That work is timed only for aotc.
    """

    def named(*endings: str) -> list[np.ndarray]:
        return [variable.numpy() for variable in variables if variable.name.endswith(endings)]

    answer()
    states = named("/Variable:0")
    cells = [f"lstm_cell{suffix}/" for suffix in ("", "_1", "_2", "_3")]
    layers = [Lstm(*(v.numpy() for v in variables if cell in v.name)) for cell in cells]
    w = {"encoder": named("conv1d/kernel:0")[0][0], "decoder": named("conv1d_1/kernel:0")[0][0]}
    for n, dense in enumerate(["dense", "dense_1"]):
        w[f"dense{n}"], w[f"bias{n}"] = named(f"{dense}/kernel:0", f"{dense}/bias:0")
        w[f"gamma{n}"], w[f"beta{n}"] = named("gamma:0")[n], named("beta:0")[n]

    def mask(n: int, x, states):
        centred = x - tf.reduce_mean(x, 1, keepdims=True)
        variance = tf.reduce_mean(centred * centred, 1, keepdims=True)
        x = centred * tf.math.rsqrt(variance + DTLN_EPSILON) * w[f"gamma{n}"] + w[f"beta{n}"]
        for number in (2 * n, 2 * n + 1):
            x = layers[number].single_step(x, *states[2 * number : 2 * number + 2])
        return tf.sigmoid(x @ w[f"dense{n}"] + w[f"bias{n}"])

    def spectral_mask(magnitude, states):
        return mask(0, tf.math.log(magnitude + DTLN_EPSILON), states)

    def unrolled(packed):
        magnitude, frame, *states = tf.split(tf.reshape(packed, [1, -1]), sizes, 1)
        encoded = frame @ w["encoder"]
        block = (encoded * mask(1, encoded, states)) @ w["decoder"]
        return tf.reshape(tf.concat([spectral_mask(magnitude, states), block], 1), [1, 1, -1])

    spectrum = np.fft.rfft(x)
    magnitude = np.float32(abs(spectrum))
    first_mask = spectral_mask(magnitude, states).numpy()
    parts = [magnitude, np.float32(np.fft.irfft(spectrum * first_mask)), *states]
    sizes, packed = [part.size for part in parts], np.concatenate(parts, 1)[None]
    y = np.concatenate([first_mask[None], answer()], 2)
    return Forms(unrolled, dtln_onnx(packed, y, sizes, layers, w), packed, y)
