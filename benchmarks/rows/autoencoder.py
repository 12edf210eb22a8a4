"""The autoencoder beside the same network in PyTorch."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

import algorithms
from algorithms.core.arrays import Array
from algorithms.methods.autoencoder.network import rate_share
from benchmarks.data import digits
from benchmarks.harness import OURS, Row

HIDDEN, CODE, EPOCHS, BATCH, RATE = [256, 64], 2, 5, 256, 0.003
TRAINING = 60_000

Rebuild = Callable[[Array], Array]


def _ours(rows: Array) -> Rebuild:
    options = {"hidden": HIDDEN, "epochs": EPOCHS, "batch_size": BATCH, "learning_rate": RATE}
    model = algorithms.fit("autoencoder", rows[:TRAINING], n_components=CODE, **options)
    return lambda new: model.reconstruct(model.transform(new))


def _pytorch(rows: Array) -> Rebuild:
    import torch
    from torch import nn

    def stack(widths: list[int]) -> nn.Sequential:
        layers = [
            each for shape in pairwise(widths) for each in (nn.Linear(*shape), nn.ELU(1, True))
        ]
        return nn.Sequential(*layers[:-1])

    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    data = torch.from_numpy(rows[:TRAINING]).float()
    mean = data.mean(0)
    unit = data.sub_(mean).std()
    data /= unit
    widths, steps = [rows.shape[1], *HIDDEN, CODE], EPOCHS * -(-TRAINING // BATCH)
    network = nn.Sequential(stack(widths), stack(widths[::-1]))
    adam = torch.optim.Adam(network.parameters(), RATE, (0.9, 0.99), fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(adam, lambda step: rate_share(step + 1, steps))
    for _ in range(EPOCHS):
        for chosen in torch.randperm(TRAINING).split(BATCH):
            batch = data[chosen]
            adam.zero_grad()
            nn.functional.mse_loss(network(batch), batch).backward()
            adam.step()
            schedule.step()
    network.requires_grad_(False)
    for batch in data.split(1024):  # our result, too, holds every row's code and the final error
        nn.functional.mse_loss(network(batch), batch)
    return lambda new: (network((torch.from_numpy(new) - mean) / unit) * unit + mean).numpy()


def _held_out_error(rows: Array, rebuild: Rebuild) -> dict[str, float]:
    new = rows[TRAINING:]
    return {"held-out error": float(np.mean(np.sum((rebuild(new) - new) ** 2, axis=1)))}


ROWS = [
    Row(
        "autoencoder",
        f"Autoencoder, 60,000 × 784, layers {HIDDEN}, d = {CODE}, {EPOCHS} epochs",
        1,
        lambda: digits()[0],
        {OURS: _ours, "PyTorch": _pytorch},
        _held_out_error,
        repeats=2,
    )
]
