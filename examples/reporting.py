"""What the studies share: their command line, and the folder for their findings and figures."""

import argparse
import inspect
import io
import json
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

import lowdim

BLUE, ORANGE = "#0072b2", "#d55e00"


class Report:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.findings: dict[str, Any] = {}

    def save(self, name: str, *plots: lowdim.Plot, per_line: int = 2) -> None:
        """One PNG file of these plots, side by side."""
        images = [Image.open(io.BytesIO(plot.png)) for plot in plots]
        width, height = np.max([image.size for image in images], axis=0).tolist()
        across, down = min(per_line, len(images)), -(-len(images) // per_line)
        sheet = Image.new("RGB", (width * across, height * down), "white")
        for index, image in enumerate(images):
            sheet.paste(image, (index % per_line * width, index // per_line * height))
        sheet.save(self.folder / f"{name}.png")

    def save_figure(self, name: str, figure: Figure) -> None:
        figure.savefig(self.folder / f"{name}.png", dpi=150, bbox_inches="tight")

    def add(self, finding: str, value: Any) -> None:
        """Print a number or an array, and keep it for findings.json."""
        array = np.asarray(value)
        self.findings[finding] = array.tolist()
        text = np.array2string(
            array, max_line_width=120, formatter={"float_kind": "{:.6g}".format}, prefix=" " * 57
        )
        print(f"{finding:<56} {text}", flush=True)


def run(study: Callable[..., None], **files: str) -> None:
    """Run a study from the command line. `files` are its optional data files, with their help."""
    script = Path(sys.argv[0]).stem
    parser = argparse.ArgumentParser(description=inspect.getdoc(inspect.getmodule(study)))
    parser.add_argument("--small", action="store_true", help="use less data, for a quick look")
    parser.add_argument("--out", type=Path, default="figures", help="the folder for the figures")
    for name, description in files.items():
        parser.add_argument(f"--{name}", type=_existing_file, metavar="FILE", help=description)
    options = vars(parser.parse_args())
    report = Report(options.pop("out") / script)
    report.folder.mkdir(parents=True, exist_ok=True)
    warnings.simplefilter("default", lowdim.LowdimWarning)
    with lowdim.Client() as client:
        try:
            study(client, report, **options)
        except (lowdim.InputError, lowdim.ServiceError) as error:
            sys.exit(str(error))
        finally:
            client.delete_uploads()
    (report.folder / "findings.json").write_text(json.dumps(report.findings, indent=2))
    print(f"\nThe figures are in {report.folder}")


def _existing_file(name: str) -> Path:
    if not Path(name).is_file():
        raise argparse.ArgumentTypeError(f"there is no file {name}")
    return Path(name)
