"""Taking new rows through a fitted chain."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

from algorithms.core.context import Context
from algorithms.core.errors import InputError
from algorithms.core.fields import ROWS, Field, stored_bytes
from algorithms.core.validation import Strict
from algorithms.data.summary import Summary
from algorithms.methods.method import AnyMethod
from algorithms.methods.outputs import NEIGHBORS
from algorithms.model.chain import Link
from algorithms.model.options import Spec
from algorithms.model.run import Data, Inputs, Run, earlier_outputs_state
from algorithms.operations.fit import estimate_refit, rows_field
from algorithms.operations.operation import Operation, Outcome, Plan
from algorithms.preparation.encoding import warn_of_unseen
from algorithms.preparation.matching import arrange, match_columns, outline
from algorithms.preparation.missing import check_missing, without_missing


class TransformOptions(Strict):
    input: Literal["source", "parent"] | None = None
    """Whether the rows have the columns of the chain's source, or of the job that this one was
    fitted on. Needed only where they would fit both."""


class TransformSpec(TransformOptions, Spec):
    operation: Literal["transform"] = "transform"
    n_links: int = 1
    """How many of the chain's last links the rows go through."""


def fields(method: AnyMethod) -> dict[str, Field]:
    output = method.result_fields[method.output.field]
    return {each.name: each for each in (output, *method.transform_fields, ROWS)}


def plan(spec: TransformSpec, inputs: Inputs) -> Plan:
    chain = inputs.model.links
    is_plain = all(link.selection.is_plain for link in chain)
    given = inputs.summary if is_plain else inputs.summary_with_roles
    links = chain[_first_link(chain, given, spec.input, inputs.data) :]
    if stuck := [link.method.name for link in links if link.method.transform is None]:
        raise InputError(
            f"The chain goes through {stuck[-1]}, which cannot transform new rows. Only rows that "
            f"are already in its space ({stuck[-1]}_1, …) can go on from there."
        )
    _check_kind(links[0], given)
    selection = links[0].selection
    n_ignored = match_columns(selection, given).n_ignored
    # Otherwise the gaps may be in columns that are not read, or be a category.
    if selection.reads_all_features and not (n_ignored or selection.categories):
        check_missing(given, links[0].options.prepare)
    seconds = working_bytes = result_bytes = 0.0
    for link in links:
        method, fitting, prepared = link.method, estimate_refit(link), link.prepared
        # Placing rows costs at most what fitting as many would.
        seconds += fitting.seconds * max(method.needs_training, given.n_rows / link.input.n_rows)
        # New rows take the form of any training rows that they are compared with.
        meets_dense_rows = method.needs_training and prepared.n_stored is None
        stays_sparse = method.takes_sparse and not meets_dense_rows
        made_dense = 0 if stays_sparse else 12 * given.n_rows * prepared.n_columns
        working_bytes = max(working_bytes, fitting.bytes + made_dense)
        lengths = method.axis_lengths(link.params, prepared) | {"row": given.n_rows}
        lengths.setdefault("component", link.output.n_columns if link.output else 1)
        result_bytes += stored_bytes(fields(method).values(), link.params, lengths)
    return Plan(
        spec.as_type(TransformSpec, n_links=len(links)),
        links[-1].options.params,
        seconds,
        working_bytes + 16 * given.n_cells + result_bytes,
        result_bytes,
        tuple(module for link in links for module in link.method.kernels),
    )


def run(spec: TransformSpec, inputs: Inputs, context: Context) -> Outcome:
    links, given = inputs.model.links[-spec.n_links :], inputs.data.table
    if unused := match_columns(links[0].selection, outline(given)).n_ignored:
        context.warn(f"{unused:,} column(s) that the model was not fitted on were ignored.")
    table = given
    outputs: list[dict[str, Any]] = []
    for link in links:
        # A later link can meet gaps too, in the annotations that it reads.
        arranged = arrange(table, link.selection)
        table = without_missing(arranged, link.options.prepare, context)
        if kept := rows_field(arranged, table):
            outputs = [{name: each[name][kept["rows"]] for name in each} for each in outputs]
        warn_of_unseen(table, link.selection, context)
        transform = link.method.transform
        assert transform, "the plan refuses a link without one"
        own_context = replace(context, seed=link.options.seed)
        outputs.append(transform(link.fitted, link.prepare(table), own_context))
        if link is not links[-1]:
            table = link.pass_on(table, outputs[-1])
    state = earlier_outputs_state(outputs[:-1])
    return Outcome(outputs[-1] | rows_field(given, table), state, links[-1].options.params)


def _check_kind(link: Link, given: Summary) -> None:
    """New rows of a fit on distances need not say that they are distances too."""
    if given.kind == "distances" and link.input.kind == "features":
        raise InputError(
            "The model was fitted on features, but the new rows were read as distances. If their "
            'columns are features, upload them with kind "features".'
        )
    if link.input.kind == "distances":
        try:
            match_columns(link.selection, given)
        except InputError as refusal:
            raise InputError(
                f"{refusal.detail} It was fitted on distances, so give each new row's distance to "
                "each training row."
            ) from None


def _first_link(chain: Sequence[Link], given: Summary, stated: str | None, data: Data) -> int:
    """Where the rows join the chain: at its source, or at a later link whose columns they have."""
    is_job = isinstance(data, Run)
    # A `neighbors` job passes its own columns on, prepared, so only such a job's rows can skip it.
    is_prepared = isinstance(data, Run) and data.method.output is NEIGHBORS
    entries = [i for i, link in enumerate(chain) if is_prepared or link.input.neighbors is None]
    last = entries[-1]
    if stated or not last:
        return last if stated == "parent" else 0
    # Only names could tell that rows belong to a link in the middle.
    candidates: Sequence[int] = entries if given.columns is not None else (0, last)
    if is_job:
        candidates = [i for i in candidates if i == last or chain[i].selection.is_named]
    unused: dict[int, int] = {}
    refusals: dict[int, InputError] = {}
    for index in candidates:
        try:
            unused[index] = match_columns(chain[index].selection, given).n_ignored
        except InputError as refusal:
            refusals[index] = refusal
    if not unused:
        parent = chain[last].selection
        raise InputError(
            f"{refusals[candidates[0]].detail} Nor are they like the job's parent, whose "
            f"{parent.width:,} column(s) are {parent.column_names()[0]}, …"
        )
    exact = [index for index, count in unused.items() if not count]
    is_told_apart = is_job or (given.columns is not None and not chain[0].selection.is_named)
    if len(exact) > 1 and exact[0] == 0 and not is_told_apart:
        raise InputError(
            f"Rows of {given.n_columns:,} columns fit both the chain's source and the job's "
            'parent. Say which they are like, with input: "source" or "parent".',
            "/input",
        )
    return max(exact or unused)


OPERATION = Operation(
    name="transform",
    call_name="transform_rows",
    description="Take new rows through a finished fit, and through the jobs that it was fitted on.",
    options=TransformOptions,
    shown_options=("input",),
    spec=TransformSpec,
    parents=("fit",),
    applies_to=lambda method: method.transform,
    fields=fields,
    plan=plan,
    run=run,
)
