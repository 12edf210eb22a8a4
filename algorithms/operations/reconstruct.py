"""Mapping codes back to rows in the data's units."""

from typing import Literal

import numpy as np
from pydantic import NonNegativeInt

from algorithms.core.arrays import Floats
from algorithms.core.context import Context
from algorithms.core.errors import InputError
from algorithms.core.estimate import CELLS_PER_SECOND
from algorithms.core.fields import RECONSTRUCTION
from algorithms.core.threads import map_blocks, split
from algorithms.core.validation import Strict
from algorithms.model.chain import Link
from algorithms.model.options import Spec
from algorithms.model.run import Inputs
from algorithms.operations.operation import Operation, Outcome, Plan

DECODED_CELLS = 1 << 18
"""How many are decoded at a time."""


class ReconstructOptions(Strict):
    align_row: NonNegativeInt | None = None
    """This row of the codes shows the same training row; columns whose sign differs are flipped."""


class ReconstructSpec(ReconstructOptions, Spec):
    operation: Literal["reconstruct"] = "reconstruct"


def plan(spec: ReconstructSpec, inputs: Inputs) -> Plan:
    link, codes = inputs.model.last, inputs.summary
    n_trained, width = (link.output.n_rows, link.output.n_columns) if link.output else (0, 0)
    if codes.n_columns != width:
        raise InputError(
            f"The codes have {codes.n_columns:,} columns, but the embedding has {width}.",
            "/embedding",
        )
    if codes.n_missing:
        raise InputError(f"The codes lack a value at {codes.first_missing[0]}.", "/embedding")
    n_shared = min(codes.n_rows, n_trained)
    if spec.align_row is not None and spec.align_row >= n_shared:
        raise InputError(
            f"align_row is {spec.align_row:,}, but must be from 0 to {n_shared - 1:,}: a row of "
            "both the codes and the training data.",
            "/align_row",
        )
    size = 8 * codes.n_rows * link.selection.width
    return Plan(spec, link.options.params, 2 * size / CELLS_PER_SECOND, 2 * size, size)


def run(spec: ReconstructSpec, inputs: Inputs, context: Context) -> Outcome:
    link, codes = inputs.model.last, inputs.data.table.matrix.dense()
    if spec.align_row is not None:
        embedding = inputs.parent_run.fields["embedding"]
        anchor = embedding[spec.align_row]
        codes *= np.where(anchor * codes[spec.align_row] < 0, -1, 1)
        if np.any(np.abs(anchor) < 1e-9 * np.abs(embedding).max(axis=0)):
            context.warn(
                f"Row {spec.align_row} is at zero on some component, so it cannot show that "
                "component's sign; align on another row."
            )
    return Outcome({"reconstruction": decode_all(link, codes)}, params=link.options.params)


def decode_all(link: Link, codes: Floats) -> Floats:
    """`link.decode`, a block of rows at a time."""
    whole = np.empty((len(codes), link.selection.width))
    map_blocks(
        lambda rows: np.copyto(whole[rows], link.decode(codes[rows])),
        split(len(codes), DECODED_CELLS // whole.shape[1]),
    )
    return whole


OPERATION = Operation(
    name="reconstruct",
    call_name="reconstruct_rows",
    description="Map codes back to rows in the data's units.",
    options=ReconstructOptions,
    shown_options=("align_row",),
    spec=ReconstructSpec,
    rows_member="embedding",
    parents=("fit",),
    applies_to=lambda method: method.reconstruct,
    fields=lambda _: {RECONSTRUCTION.name: RECONSTRUCTION},
    plan=plan,
    run=run,
)
