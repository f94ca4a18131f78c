"""Gradient descent for the voice embedding, in NumPy.

The loss is a softmax over speakers with an additive margin (Wang and others, 2018). Hidden layers take
orthogonalised momentum steps (Muon: Jordan and others, 2024), which need far fewer batches than Adam's.
"""

import pickle

import numpy as np
from scipy.special import softmax

from forensic_l1.measure.voices.embedding import BANDS, LAYERS, in_context, pooled, unit
from forensic_l1.storage import write_atomically

WIDTHS = (192, 192, 192, 448)
SIZE = 128
SCALE = 24
MARGIN = 0.15
RATE = 0.004
SCHEDULE = {-1: 0, 49: 1, 2250: 1, 3300: 0.72, 4300: 0}
"""The share of `RATE` at these steps."""
MARGIN_STEPS = 2000
DECAY = 0.1
HEAD = len(LAYERS)


def initial_weights(voices):
    rng = np.random.default_rng(0)
    inputs = [frames * width for (frames, _), width in zip(LAYERS, (BANDS, *WIDTHS))]
    weights = {"voices": rng.normal(0, 0.1, (voices, SIZE))}
    for number, shape in enumerate([*zip(inputs, WIDTHS), (2 * WIDTHS[-1], SIZE)]):
        weights[f"weight{number}"] = rng.normal(0, shape[0] ** -0.5, shape)
    weights |= {f"bias{number}": np.zeros(width) for number, width in enumerate(WIDTHS)}
    return {name: array.astype(np.float32) for name, array in weights.items()}


class NormalisedLayer:
    """A matrix product, then batch normalisation without a gain."""

    def __init__(self, rows, weight):
        self.rows, self.weight = rows, weight
        self.output = rows @ weight
        self.mean = self.output.mean(axis=0)
        self.output -= self.mean
        self.scale = (np.einsum("ij,ij->j", self.output, self.output) / len(rows) + 1e-5) ** -0.5
        self.output *= self.scale

    def backward(self, slope, *, to_input=True):
        """The slopes of the weight and of the input. It overwrites `slope`."""
        along = np.einsum("ij,ij->j", slope, self.output) / len(slope)
        slope -= slope.mean(axis=0)
        slope -= self.output * along
        return self.rows.T @ slope * self.scale, slope @ (self.weight * self.scale).T if to_input else None


def forward(weights, inputs):
    layers, states = [], [inputs]
    for number, layer in enumerate(LAYERS):
        context = in_context(states[-1], *layer)
        rows = np.ascontiguousarray(context).reshape(-1, context.shape[2])
        layers.append(NormalisedLayer(rows, weights[f"weight{number}"]))
        active = layers[-1].output + weights[f"bias{number}"]
        states.append(np.maximum(active, 0, out=active).reshape(*context.shape[:2], -1))
    return [*layers, NormalisedLayer(pooled(states[-1]), weights[f"weight{HEAD}"])], states


def through_unit(vectors, slope):
    direction = unit(vectors)
    across = slope - direction * (slope * direction).sum(axis=1, keepdims=True)
    return across / np.linalg.norm(vectors, axis=1, keepdims=True)


def through_pooling(states, statistics, slope):
    (mean, deviation), (of_mean, of_deviation) = np.hsplit(statistics, 2), np.hsplit(slope / states.shape[1], 2)
    gain = of_deviation / deviation
    return states * gain[:, None] + (of_mean - mean * gain)[:, None]


def through_context(shape, slope, frames, stride):
    slope, spread = slope.reshape(shape[0], -1, frames, shape[2]), np.zeros(shape, np.float32)
    for offset in range(frames):
        spread[:, offset : offset + slope.shape[1] * stride : stride] += slope[:, :, offset]
    return spread


def loss_and_slopes(weights, inputs, voices, margin):
    layers, states = forward(weights, inputs)
    points, centres, truth = unit(layers[HEAD].output), unit(weights["voices"]), (np.arange(len(voices)), voices)
    cosines = points @ centres.T
    cosines[truth] -= margin
    errors = softmax(SCALE * cosines, axis=1)
    loss = -np.log(errors[truth]).mean()
    errors[truth] -= 1
    slopes = {"voices": through_unit(weights["voices"], errors.T @ points)}
    slopes[f"weight{HEAD}"], slope = layers[HEAD].backward(through_unit(layers[HEAD].output, errors @ centres))
    slope = through_pooling(states[-1], layers[HEAD].rows, slope)
    for number in reversed(range(HEAD)):
        slope *= states[number + 1] > 0
        slope = slope.reshape(-1, WIDTHS[number])
        slopes[f"bias{number}"] = slope.sum(axis=0)
        slopes[f"weight{number}"], slope = layers[number].backward(slope, to_input=number > 0)
        if number:
            slope = through_context(states[number].shape, slope, *LAYERS[number])
    return loss, slopes


def orthogonalised(matrix):
    """Newton-Schulz steps towards the nearest orthogonal matrix, scaled to the size of an Adam step."""
    tall = matrix if matrix.shape[0] >= matrix.shape[1] else matrix.T
    tall = tall / (np.linalg.norm(tall) + 1e-12)
    for _ in range(5):
        gram = tall.T @ tall
        tall = 3.4445 * tall + tall @ (2.0315 * gram @ gram - 4.775 * gram)
    return (tall if tall.shape == matrix.shape else tall.T) * (0.2 * len(tall) ** 0.5)


def descend(weights, moments, slopes, rate):
    for name, slope in slopes.items():
        mean, square = moments.setdefault(name, (np.zeros_like(slope), np.zeros_like(slope)))
        mean += 0.1 * (slope - mean)
        if name.startswith("weight"):
            weights[name] -= rate * (orthogonalised(0.9 * mean + 0.1 * slope) + DECAY * weights[name])
        else:
            square += 0.01 * (slope**2 - square)
            weights[name] -= 2 * rate * mean / (np.sqrt(square) + 1e-8)


def folded(weights, batches):
    """The weights that `embedding.embed` reads, with the normalisation of these batches built in."""
    statistics = [[(layer.mean, layer.scale) for layer in forward(weights, inputs)[0]] for inputs in batches]
    names = [*((f"weight{number}", f"bias{number}") for number in range(HEAD)), ("projection", "offset")]
    result = {}
    for number, (weight, bias) in enumerate(names):
        mean, scale = np.mean([each[number] for each in statistics], axis=0)
        result[weight] = weights[f"weight{number}"] * scale
        result[bias] = weights.get(bias, 0) - mean * scale
    return result


def train(batch_of, *, voices, work):
    checkpoint, steps = work / "checkpoint.pickle", max(SCHEDULE)
    done, weights, moments = (
        pickle.loads(checkpoint.read_bytes()) if checkpoint.exists() else (0, initial_weights(voices), {})
    )
    losses = []
    for step in range(done, steps):
        loss, slopes = loss_and_slopes(weights, *batch_of(step), margin=MARGIN * min(1, step / MARGIN_STEPS))
        descend(weights, moments, slopes, RATE * float(np.interp(step, list(SCHEDULE), list(SCHEDULE.values()))))
        losses.append(loss)
        if (step + 1) % 100 == 0:
            print(f"Step {step + 1} of {steps}: loss {np.mean(losses[-100:]):.2f}", flush=True)
            write_atomically(checkpoint, pickle.dumps((step + 1, weights, moments)))
    return folded(weights, (batch_of(steps + extra)[0] for extra in range(30)))
