"""A dense autoencoder: the code is what a network must keep of a row to rebuild it.

Hinton and Salakhutdinov, "Reducing the dimensionality of data with neural networks" (2006).
"""

import math
from typing import Annotated, Any, Literal

import numpy as np
import pydantic

from algorithms.core.arrays import Floats
from algorithms.core.context import Context
from algorithms.core.errors import InputError
from algorithms.core.estimate import Estimate
from algorithms.core.fields import Axis, Field, embedding, iteration_fields
from algorithms.core.threads import map_blocks, split
from algorithms.core.validation import Strict
from algorithms.data.matrix import Matrix
from algorithms.data.summary import Summary
from algorithms.data.table import Table
from algorithms.methods.autoencoder.network import ACTIVATIONS, Network, train
from algorithms.methods.criteria import ERROR_KNEE, NEIGHBORHOOD
from algorithms.methods.method import Fit, FittedMethod, Method, bounded
from algorithms.methods.outputs import COORDINATES

_WIDEST = 4096
_USUAL_STEPS = 3000
_SETTLED = 0.01  # of the data's variance, gained over the last quarter of the epochs
_BLOCK_CELLS = 1 << 19

_Width = Annotated[int, pydantic.Field(ge=1, le=_WIDEST)]


class AutoencoderParams(Strict):
    n_components: int | None = pydantic.Field(None, ge=1, le=_WIDEST)
    """The width of the code: 2, or 1 for a single column."""
    hidden: list[_Width] | None = pydantic.Field(None, max_length=8)
    """The encoder's layer widths, which the decoder mirrors; by default up to [256, 64]."""
    activation: Literal["relu", "elu", "tanh", "sigmoid", "linear"] = "elu"
    """What follows each hidden layer."""
    epochs: int | None = pydantic.Field(None, ge=1, le=100_000)
    """Passes over the rows; by default enough for about 3,000 steps, from 3 to 300."""
    batch_size: int | None = pydantic.Field(None, ge=1, le=65_536)
    """The most rows in one step; by default a sixteenth of them, from 32 to 256."""
    learning_rate: float | None = pydantic.Field(None, gt=0, le=1)
    """Adam's highest step size; by default from 0.01 down, the wider the layers."""


class ResolvedAutoencoderParams(AutoencoderParams):
    n_components: int
    hidden: list[int]
    epochs: int
    batch_size: int
    learning_rate: float


def resolve(params: AutoencoderParams, summary: Summary) -> ResolvedAutoencoderParams:
    n_rows, width = summary.n_rows, summary.n_columns
    because = f"as there are {width:,} column(s)"
    count = bounded("n_components", params.n_components, default=2, most=width, because=because)
    hidden = params.hidden
    if hidden is None:
        usual = (min(max(4 * width, 64), 256), min(max(width, 32), 64))
        hidden = [min(max(each, 2 * count), _WIDEST) for each in usual]
    batch_size = min(params.batch_size or min(max(n_rows // 16, 32), 256), n_rows)
    # A very wide network spends further passes on learning its few rows by heart.
    most = min(max(300_000 // width, 30), 300)
    epochs = min(max(math.ceil(_USUAL_STEPS / math.ceil(n_rows / batch_size)), 3), most)
    rate = float(f"{min(0.01, 0.08 / math.sqrt(max([width, *hidden]))):.1g}")
    return ResolvedAutoencoderParams(
        n_components=count,
        hidden=hidden,
        activation=params.activation,
        epochs=params.epochs or epochs,
        batch_size=batch_size,
        learning_rate=params.learning_rate or rate,
    )


def lengths(params: ResolvedAutoencoderParams, summary: Summary) -> dict[Axis, int]:
    n_weights = _network(params, summary.n_columns).size
    return {"component": params.n_components, "iteration": params.epochs, "weight": n_weights}


def estimate(params: ResolvedAutoencoderParams, summary: Summary) -> Estimate:
    network = _network(params, summary.n_columns)
    steps = math.ceil(summary.n_rows / params.batch_size)
    step = 2e-5 * len(network.shapes) + 2e-9 * network.size
    epoch = steps * step + summary.n_rows * (1e-10 * network.size + 1e-8 * sum(network.widths))
    held = 52 * network.size + 16 * params.batch_size * sum(network.widths)
    return Estimate((params.epochs + 1) * epoch, 4 * summary.n_cells + held)


def fit(table: Table, params: ResolvedAutoencoderParams, context: Context) -> Fit:
    matrix, (n_rows, width), epochs = table.matrix, table.matrix.shape, params.epochs
    # One unit for all columns, so that what is minimised is still the error in the data's units.
    variance = float(matrix.moments.squares.sum()) / n_rows
    mean, unit = matrix.moments.mean, math.sqrt(variance / width) or 1.0
    standard, rows = _standard(matrix, mean, unit), np.zeros(matrix.shape, np.float32)
    varying = ~matrix.moments.constant
    map_blocks(
        lambda block: np.copyto(rows[block], standard.block(block), where=varying), matrix.blocks()
    )

    network = _network(params, width)
    weights, costs = network.initial_weights(context.random("weights")), np.zeros(epochs)
    steps = train(network, weights, rows, epochs, params.batch_size, params.learning_rate, context)
    for epoch, error in steps:
        if not math.isfinite(error):
            raise InputError("Training diverged; lower learning_rate.", "/params/learning_rate")
        costs[epoch] += error * unit**2 / n_rows
        context.report("epochs", epoch + 1, epochs, float(costs[epoch - 1]) if epoch else None)
    if costs[-1] > variance:
        context.warn(
            "The network rebuilds the rows worse than their mean would; raise epochs or change "
            "learning_rate."
        )

    state = {"network": weights.astype(np.float64), "mean": mean, "unit": unit}
    recent_gain = costs[-1 - math.ceil(epochs / 4)] - costs[-1] if epochs > 1 else math.inf
    fields = {
        "embedding": transform(FittedMethod(params, state), table, context)["embedding"],
        "costs": costs,
        "cost_iterations": np.arange(1, epochs + 1),
        "converged": bool(abs(recent_gain) <= _SETTLED * variance),
    }
    return Fit(fields, state)


def transform(
    fitted: FittedMethod[ResolvedAutoencoderParams], table: Table, context: Context
) -> dict[str, Any]:
    matrix = table.matrix
    network = _network(fitted.params, matrix.shape[1])
    standard = _standard(matrix, fitted["mean"], fitted["unit"])

    def encode(rows: slice) -> Floats:
        context.report("encoding", rows.start, matrix.shape[0])
        return network.encode(fitted["network"], standard.block(rows))

    return {"embedding": np.concatenate(map_blocks(encode, _blocks(matrix.shape[0], network)))}


def reconstruct(fitted: FittedMethod[ResolvedAutoencoderParams], codes: Floats) -> Floats:
    network = _network(fitted.params, len(fitted["mean"]))
    rows = np.concatenate(
        [network.decode(fitted["network"], codes[block]) for block in _blocks(len(codes), network)]
    )
    rows *= fitted["unit"]
    rows += fitted["mean"]
    return rows


def _network(params: ResolvedAutoencoderParams, n_columns: int) -> Network:
    return Network([n_columns, *params.hidden, params.n_components], ACTIVATIONS[params.activation])


def _standard(matrix: Matrix, mean: Floats, unit: float) -> Matrix:
    return matrix.rescaled(mean, np.full(len(mean), unit))


def _blocks(n_rows: int, network: Network) -> list[slice]:
    return split(n_rows, _BLOCK_CELLS // max(network.widths))


METHOD = Method(
    name="autoencoder",
    title="Autoencoder",
    description="Trains a neural network to squeeze each row into a few numbers and rebuild it.",
    output=COORDINATES,
    params=AutoencoderParams,
    resolved=ResolvedAutoencoderParams,
    example={"n_components": 2, "hidden": [16], "epochs": 200},
    fields=(
        embedding("quality"),
        *iteration_fields("Training error", "Mean over rows of ‖x − x̂‖² as each epoch met them."),
    ),
    state=(
        Field("network", ("weight",), "Every layer's weights and biases."),
        Field("mean", ("column",), "The mean training row."),
        Field("unit", (), "What all centred columns are divided by."),
    ),
    resolve=resolve,
    lengths=lengths,
    estimate=estimate,
    fit=fit,
    transform=transform,
    reconstruct=reconstruct,
    criterion=NEIGHBORHOOD,
    criteria={"n_components": ERROR_KNEE},
)
