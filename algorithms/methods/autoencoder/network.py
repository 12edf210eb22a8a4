"""A dense encoder and decoder: their layers, their gradient, and training by Adam.

Kingma and Ba, "Adam: a method for stochastic optimization" (2015).
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from algorithms.core.arrays import Array, Integers, Singles
from algorithms.core.context import Context
from algorithms.core.threads import map_blocks, split

type Layer = tuple[Array, Array]
"""Weights (inputs × outputs) and biases."""

_BETA_1, _BETA_2, _EPSILON = 0.9, 0.99, 1e-8
_WARM_UP = 0.05
# A batch is shared among threads only in parts of this many rows and multiplications.
_SHARD_ROWS, _SHARD_PRODUCTS, _MOST_SHARDS = 128, 1 << 22, 8
_ADAM_BLOCK = 1 << 16
_FLUSH_EVERY = 100


class Activation(NamedTuple):
    apply: Callable[[Array], Array]
    """Works in place."""
    slope: Callable[[Array], Array]
    """The derivative, from the output."""
    gain: float
    """The variance of starting weights, times the layer's inputs, that keeps signals their size."""


def _elu(x: Array) -> Array:
    negative = x.clip(-30, 0)  # lower still, exp would give slow subnormal numbers
    np.maximum(x, np.exp(negative, out=negative) - 1, out=x)
    return x


def _sigmoid(x: Array) -> Array:
    np.add(0.5, 0.5 * np.tanh(0.5 * x), out=x)
    return x


ACTIVATIONS = {
    "relu": Activation(lambda x: np.maximum(x, 0, out=x), lambda y: y > 0, 2),
    "elu": Activation(_elu, lambda y: np.minimum(y, 0) + 1, 1.5),
    "tanh": Activation(lambda x: np.tanh(x, out=x), lambda y: 1 - y * y, 1),
    "sigmoid": Activation(_sigmoid, lambda y: y - y * y, 4),
    "linear": Activation(lambda x: x, np.ones_like, 1),
}


@dataclass(frozen=True)
class Network:
    """The decoder mirrors the encoder. The code and the output are linear.

    All weights live in one flat array, so that the optimiser need not know of layers.
    """

    widths: Sequence[int]
    """Of the encoder, from the data to the code."""
    activation: Activation

    @property
    def shapes(self) -> list[tuple[int, int]]:
        return list(pairwise([*self.widths, *self.widths[-2::-1]]))

    @property
    def size(self) -> int:
        return sum((inputs + 1) * outputs for inputs, outputs in self.shapes)

    def layers(self, flat: Array) -> list[Layer]:
        """Views of the flat array."""
        layers, start = [], 0
        for inputs, outputs in self.shapes:
            both = flat[start : start + (inputs + 1) * outputs].reshape(inputs + 1, outputs)
            layers.append((both[:-1], both[-1]))
            start += both.size
        return layers

    def initial_weights(self, random: np.random.Generator) -> Singles:
        flat = np.zeros(self.size, np.float32)
        for weights, _ in self.layers(flat):
            deviation = math.sqrt(self.activation.gain / len(weights))
            weights[:] = deviation / 2 * random.standard_normal(weights.shape, np.float32)
        return flat

    def encode(self, flat: Array, rows: Array) -> Array:
        return self._outputs(self.layers(flat)[: len(self.widths) - 1], rows)[-1]

    def decode(self, flat: Array, codes: Array) -> Array:
        return self._outputs(self.layers(flat)[len(self.widths) - 1 :], codes)[-1]

    def backpropagate(self, layers: list[Layer], rows: Array, gradient: list[Layer]) -> float:
        """Returns Σ ‖x̂ − x‖², and fills `gradient` with that of half this sum."""
        outputs = self._outputs(layers, rows)
        error = outputs.pop()
        error -= rows
        cost = float(np.vdot(error, error))
        for index in reversed(range(len(layers))):
            np.matmul(outputs[index].T, error, out=gradient[index][0])
            error.sum(axis=0, out=gradient[index][1])
            if index:
                error = error @ layers[index][0].T
                if self._is_hidden(index):
                    error *= self.activation.slope(outputs[index])
        return cost

    def _outputs(self, layers: list[Layer], rows: Array) -> list[Array]:
        """The rows, then each layer's output."""
        outputs = [rows]
        for depth, (weights, biases) in enumerate(layers, 1):
            output = outputs[-1] @ weights
            output += biases
            outputs.append(self.activation.apply(output) if self._is_hidden(depth) else output)
        return outputs

    def _is_hidden(self, depth: int) -> bool:
        return depth % (len(self.widths) - 1) > 0


def rate_share(step: int, total: int) -> float:
    """The share of the learning rate at a step from 1: a short rise, then half a cosine."""
    return min(1, step / (_WARM_UP * total)) * (1 + math.cos(math.pi * (step - 1) / total)) / 2


def train(
    network: Network,
    flat: Singles,
    rows: Singles,
    epochs: int,
    batch_size: int,
    rate: float,
    context: Context,
) -> Iterator[tuple[int, float]]:
    """Improve `flat` in place, yielding the epoch and Σ ‖x̂ − x‖² of each batch."""
    batches, layers = split(len(rows), batch_size), network.layers(flat)
    shard_rows = max(_SHARD_ROWS, _SHARD_PRODUCTS // flat.size, -(-batch_size // _MOST_SHARDS))
    n_shards = -(-batch_size // shard_rows)
    gradients = np.empty((n_shards, flat.size), np.float32)
    views, adam = [network.layers(each) for each in gradients], _Adam(flat)

    def backpropagate(shard: tuple[Integers, list[Layer]]) -> float:
        with np.errstate(over="ignore", invalid="ignore"):  # shows in the cost
            return network.backpropagate(layers, rows[shard[0]], shard[1])

    for epoch in range(epochs):
        order = context.random("batches", epoch).permutation(len(rows))
        for batch in batches:
            shards = [(order[batch][i::n_shards], view) for i, view in enumerate(views)]
            yield epoch, sum(map_blocks(backpropagate, shards))
            adam.step(gradients, rate * rate_share(adam.steps + 1, epochs * len(batches)))


class _Adam:
    """Kingma and Ba's update, in blocks that stay in the cache. The averages are kept without
    their factors 1 − β, which the step size takes instead."""

    def __init__(self, weights: Singles) -> None:
        self.weights, self.steps = weights, 0
        self.means, self.squares = np.zeros_like(weights), np.zeros_like(weights)
        self.blocks = split(weights.size, _ADAM_BLOCK)

    def step(self, gradients: Singles, rate: float) -> None:
        """Descend along the sum of `gradients`, which it overwrites."""
        self.steps += 1
        rate *= (1 - _BETA_1) / (1 - _BETA_1**self.steps)
        rate *= math.sqrt((1 - _BETA_2**self.steps) / (1 - _BETA_2))

        @np.errstate(over="ignore", invalid="ignore")
        def update(block: slice) -> None:
            work, means, squares = gradients[0, block], self.means[block], self.squares[block]
            for gradient in gradients[1:]:
                work += gradient[block]
            means *= _BETA_1
            means += work
            work *= work
            squares *= _BETA_2
            squares += work
            if self.steps % _FLUSH_EVERY == 1:
                # Where the gradient stays zero, these would decay into slow subnormal numbers.
                means[np.abs(means) < _EPSILON**3] = 0
                np.maximum(squares, _EPSILON**2, out=squares)
            np.divide(means, np.sqrt(squares, out=work), out=work)
            work *= rate
            self.weights[block] -= work

        map_blocks(update, self.blocks)
