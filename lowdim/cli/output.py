"""What `lowdim run` shows and saves."""

from pathlib import Path
from typing import Any

import numpy as np
from rich.console import Console
from rich.table import Table
from rich.text import Text

from algorithms.model.file import dump_model
from algorithms.model.rows import rows_table
from algorithms.model.run import Run
from service import plots
from service.results.encodings import as_json
from service.results.field_tables import field_table
from service.results.table_formats import encode_columns

_MOST_VALUES_SHOWN = 6


def print_summary(run: Run) -> None:
    console, summary = Console(highlight=False), run.inputs.summary
    shape = f"{summary.n_rows:,} rows × {summary.n_columns:,} columns"
    if (used := run.fields.get("rows")) is not None:
        shape = f"{len(used):,} of {shape}"
    console.print(Text.assemble((run.method.title, "bold"), f": {shape}"))
    params = run.params.items()
    shown = ", ".join(
        f"{name}={_brief(value)}" for name, value in params if value not in (None, [])
    )
    console.print(Text(shown, "dim"))
    grid = Table.grid(padding=(0, 2))
    for name, value in run.fields.items():
        grid.add_row(Text(name, "cyan"), Text(_brief(value)))
    console.print()
    console.print(grid)


def save(run: Run, folder: Path) -> list[str]:
    """Write the result, the rows table, the model and the plots. Returns the files' names."""
    method = run.method
    files = {
        "result.json": as_json(dict(run.fields)),
        "rows.csv": encode_columns(rows_table(run), "csv"),
    }
    for name, field in method.result_fields.items():
        if field.axes and name in run.fields and name != "rows":
            files[f"{name}.csv"] = encode_columns(field_table(run, name), "csv")
    if method.transform:
        files["model.lowdim"] = dump_model(run.model)
    is_image = run.source.table.image_shape is not None
    for name in plots.available(method, run.spec.operation, run.fields, is_image):
        files[f"{name}.png"] = plots.draw(name, "png", run, plots.PlotOptions())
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
