"""`lowdim grade`: an assignment's dry run, one submission, or a whole class."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from algorithms.core.errors import InputError
from algorithms.data.names import unique_names
from lowdim.grading.assignment import Task, read_assignment, set_task
from lowdim.grading.reports import FORMATS, mistakes_table, scores_table, total
from lowdim.grading.submissions import grade_submissions
from service.results.encodings import as_json
from service.results.table_formats import encode_columns


def grade_folders(
    file: Path, paths: Sequence[Path], format: str, out: Path | None, user: str | None
) -> None:
    """Print one submission's results, or save those of several with the class's tables."""
    folders = [path for path in paths if path.is_dir()]  # an export also holds a file or two
    if not folders:
        raise InputError("Give the folder of each submission, or --dry-run.")
    if len(folders) > 1 and out is None:
        raise InputError("Several submissions need --out, a folder for their results.")
    for path in paths:
        if not path.is_dir():
            print(f"Warning: {path} is not a folder, and was left out.", file=sys.stderr)
    assignment = read_assignment(file)
    tasks = [set_task(question, file.parent) for question in assignment.question]
    graded = grade_submissions(assignment, tasks, folders, user)
    if out is None:
        [results] = graded
        print(as_json(FORMATS[format](results)).decode())
        return
    out.mkdir(parents=True, exist_ok=True)
    submissions = {}
    for name, results in zip(_names(folders), graded, strict=True):
        submissions[name] = results
        (out / f"{name}.json").write_bytes(as_json(FORMATS[format](results)))
    for table, columns in (("scores", scores_table), ("mistakes", mistakes_table)):
        (out / f"{table}.csv").write_bytes(encode_columns(columns(submissions), "csv"))
    mean = sum(map(total, submissions.values())) / len(submissions)
    most = sum(question.most_points for question in assignment.question)
    print(
        f"Graded {len(submissions):,} submission(s), with a mean of {mean:.3g} of {most:g} points."
    )
    print(f"Saved in {out}: a result for each, scores.csv and mistakes.csv")


def dry_run(file: Path) -> bool:
    """Print how each question would be graded. Returns whether all would be graded rightly."""
    is_fair = True
    for question in read_assignment(file).question:
        is_fair &= _print_rehearsal(set_task(question, file.parent))
    return is_fair


def _print_rehearsal(task: Task) -> bool:
    from lowdim.grading.dry_run import rehearse

    found = rehearse(task)
    tried = f"tried {found.n_sound} sound solution(s) and {found.n_wrong} known mistake(s)"
    print(f"{task.question.name}: {'NEEDS CHANGES' if found.faults else 'ok'} ({tried})")
    for line in (*found.faults, *(f"Note: {note}" for note in found.notes)):
        print(f"  {line}")
    return not found.faults


def _names(folders: Sequence[Path]) -> list[str]:
    """The folders' own names; or, where those repeat, their paths from a common parent."""
    paths = [Path(os.path.normpath(folder.absolute())) for folder in folders]
    if len({path.name for path in paths}) == len(paths):
        return [path.name for path in paths]
    common = os.path.commonpath([path.parent for path in paths])
    return unique_names("-".join(path.relative_to(common).parts) for path in paths)
