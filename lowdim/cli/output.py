"""What `lowdim run` shows and saves."""

from pathlib import Path
from typing import Any

import numpy as np
from rich.console import Console
from rich.table import Table
from rich.text import Text

from algorithms.results import Finished, Fitted, result_fields
from service import plots
from service.results.encodings import as_csv, as_json, legend_of

_MOST_VALUES_SHOWN = 6


def print_summary(fitted: Fitted) -> None:
    console, summary = Console(highlight=False), fitted.summary
    shape = f"{summary.n_rows:,} rows × {summary.n_columns:,} columns"
    if (used := fitted.result.fields.get("rows")) is not None:
        shape = f"{len(used):,} of {shape}"
    console.print(Text.assemble((fitted.method.title, "bold"), f": {shape}"))
    params = (fitted.result.params or {}).items()
    shown = ", ".join(
        f"{name}={_brief(value)}" for name, value in params if value not in (None, [])
    )
    console.print(Text(shown, "dim"))
    grid = Table.grid(padding=(0, 2))
    for name, value in fitted.result.fields.items():
        grid.add_row(Text(name, "cyan"), Text(_brief(value)))
    console.print()
    console.print(grid)


def save(fitted: Fitted, folder: Path) -> list[str]:
    """Write the result as JSON, its arrays as CSV, and its plots. Returns the files' names."""
    spec, method, result = fitted.spec, fitted.method, fitted.result
    files = {"result.json": as_json(result.fields)}
    for name, field in result_fields(method).items():
        if field.axes and name in result.fields:
            legend = legend_of(
                field, spec, result.params, fitted.summary, fitted.used_rows, result.fields
            )
            files[f"{name}.csv"] = as_csv(name, result.fields[name], legend)
    job = Finished(spec, method, result, fitted.load_table, fitted)
    is_image = fitted.load_table().image_shape is not None
    for name in plots.available(method, spec.operation, result.fields, is_image):
        files[f"{name}.png"] = plots.draw(name, "png", job, plots.PlotOptions())
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)
    return list(files)


def _brief(value: Any) -> str:
    if not isinstance(value, list | np.ndarray):
        return f"{value:.6g}" if isinstance(value, float) else str(value)
    if np.ndim(value) > 1:
        return " × ".join(f"{length:,}" for length in np.shape(value)) + " matrix"
    if len(value) <= _MOST_VALUES_SHOWN:
        return ", ".join(map(_brief, value))
    first = ", ".join(map(_brief, value[:3]))
    return f"{first}, … {_brief(value[-1])} ({len(value):,} values)"
