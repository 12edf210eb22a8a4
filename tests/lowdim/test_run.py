"""Whole jobs with `lowdim run` and `lowdim transform`, called in this process for speed."""

import io
import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import lowdim
from lowdim.cli.main import main
from lowdim.cli.wording import in_flags

pytestmark = pytest.mark.filterwarnings("ignore::lowdim.LowdimWarning")

MIXED = "--prepare encode --prepare standardize --prepare missing=mean"


@pytest.fixture
def command(customers, tmp_path, monkeypatch, capsys):
    """Runs a command beside `t.csv`. Gives what it printed, or the error that it ended with."""
    monkeypatch.chdir(tmp_path)
    customers.drop(columns=["joined", "region"]).assign(shop=["a", "b"] * 30).to_csv("t.csv")

    def run(line):
        monkeypatch.setattr("sys.argv", ["lowdim", *shlex.split(line)])
        with pytest.raises(SystemExit) as ended:
            main()
        printed = capsys.readouterr().out
        return ended.value.code or printed

    return run


def test_customers_are_segmented_explained_and_scored(command):
    printed = command(
        f"run pca,kmeans t.csv {MIXED} --over n_clusters=2..5 --profile --rows r.xlsx --model m"
    )
    assert "recommended" in printed
    assert "plan = basic" in printed
    rows = pl.read_excel("r.xlsx")
    assert {"Clusters", "Profile"} <= pl.read_excel("r.xlsx", sheet_id=0).keys()
    assert rows.columns[-3:] == ["pca_1", "pca_2", "cluster"]
    assert rows.n_unique(["plan", "cluster"]) == rows.n_unique("cluster") == 3

    new = pd.read_csv("t.csv").iloc[:6, ::-1].assign(shop="unseen")
    new.to_csv("new.csv", index=False)
    scored = pd.read_csv(io.StringIO(command("transform m new.csv")))
    assert scored["cluster"].tolist() == rows["cluster"][:6].to_list()
    assert scored["novelty"].between(0, 1).all()
    assert command("transform m new.csv --rows scored.parquet") == ""
    assert pl.read_parquet("scored.parquet").equals(
        lowdim.load("m").apply("new.csv").to_frame(library="polars")
    )


def test_methods_side_by_side_share_their_input_and_their_table(command):
    flags = "--param pca.n_components=3 --param n_clusters=3 --json --rows r.csv"
    result = json.loads(command(f"run pca,dro+kmeans t.csv {MIXED} {flags}"))
    prepare = {"encode": True, "standardize": True, "missing": "mean"}
    reduced = lowdim.fit("pca", "t.csv", prepare=prepare, n_components=3)
    assert result["centers"] == lowdim.fit("kmeans", reduced, n_clusters=3)["centers"].tolist()
    assert result["dro"]["embedding"] == lowdim.fit("dro", reduced)["embedding"].tolist()
    assert list(pd.read_csv("r.csv"))[-4:] == ["pca_3", "dro_1", "dro_2", "cluster"]


@pytest.mark.slow
def test_a_map_is_saved_in_each_colour(command):
    flags = "--plot map.svg --color cluster --color shop --plot scree.svg --title Ours"
    flags += " --plot scatter=file.svg --columns visits,spend"
    command(f"run pca,kmeans t.csv {MIXED} --param n_clusters=3 {flags}")
    pictures = {path.stem: path.read_text() for path in Path().glob("*.svg")}
    assert pictures.keys() == {"map-cluster", "map-shop", "file-cluster", "file-shop", "scree"}
    assert all("Ours" in picture for picture in pictures.values())
    assert "cluster" in pictures["map-cluster"]
    assert all(word in pictures["file-cluster"] for word in ("visits", "cluster"))
    assert "shop" in pictures["map-shop"]


@pytest.mark.slow
def test_a_shape_makes_rows_images_and_a_folder_lacks_only_what_cannot_be_drawn(command):
    np.savetxt("pixels.csv", np.random.default_rng(0).random((6, 4)), delimiter=",")
    flags = "--param n_components=3 --axes 1,2,3 --shape 2x2 --count 1 --dpi 50"
    command(f"run pca pixels.csv {flags} --plot images.svg --out out")
    assert "2 × 2 images" in Path("images.svg").read_text()
    drawn = {path.stem for path in Path("out").glob("*.png")}
    assert drawn == {"embedding", "scree", "reconstruction", "images"}  # a biplot is flat


@pytest.mark.slow
def test_a_subset_comes_from_the_file_or_from_a_rows_table_in_any_order(command):
    def rows_used(flags):
        return json.loads(command(f"run pca t.csv {MIXED} --json {flags}"))["rows"]

    both = rows_used("--subset plan=basic --subset plan=plus --subset shop=a")
    assert both == [row for row in range(0, 60, 2) if row % 3 < 2]
    command("run kmeans t.csv --prepare missing=drop --param n_clusters=3 --rows r.csv")
    table = pd.read_csv("r.csv")
    table.sort_values("plan").to_csv("r.csv", index=False)
    expected = np.flatnonzero(table["cluster"] == 1).tolist()
    assert rows_used("--subset cluster=1 --subset-from r.csv") == expected
    for name in ("r.xlsx", "r.parquet", "r.json"):
        command(f"run kmeans t.csv --prepare missing=drop --param n_clusters=3 --rows {name}")
        assert rows_used(f"--subset cluster=1 --subset-from {name}") == expected


def test_a_files_own_column_is_not_mistaken_for_the_result_of_that_name(command):
    pd.read_csv("t.csv").assign(cluster=["a", "b"] * 30).to_csv("t.csv", index=False)
    command(f"run kmeans t.csv {MIXED} --param n_clusters=3 --rows r.csv")
    assert "called cluster_2" in command("run pca t.csv --subset cluster=1 --subset-from r.csv")


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("pca t.csv", "--prepare missing=drop"),
        ("pca,dro t.csv --param n_components=1", "as in pca.n_components"),
        ("pca t.csv --param dro.n_components=1", "the methods are pca"),
        ("pca t.csv --param k=1", "pca has n_components"),
        ("pca t.csv --param ddof=x", "--param ddof should"),
        ("kmeans,pca t.csv", "write kmeans+pca"),
        ("kmeans t.csv --over n_clusters=8..2", "must span"),
        ("pca t.csv --profile", "--by"),
        (f"pca t.csv {MIXED} --seed -1", "--seed should"),
        (f"pca t.csv {MIXED} --by spend", "--by is 'spend'"),
        (f"pca t.csv {MIXED} --axes 1,9 --out out", "--axes is 1,9"),
        ("sne t.csv --model m", "no --model"),
        ("pca t.csv --rows r.txt", ".xlsx"),
        ("pca t.csv --rows ./t.csv", "one of this command's inputs"),
        ("pca t.csv --subset plan=gold", "'basic', 'plus'"),
        ("pca t.csv --subset cluster=1", "--subset-from"),
        (f"pca t.csv {MIXED} --plot sweep.png", "it has embedding"),
    ],
)
def test_a_mistake_is_refused_in_the_command_lines_words(command, line, words):
    assert words in command(f"run {line}")


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Set header=true or header=false.", "Set --header or --no-header."),
        ("Check the delimiter and decimal options.", "Check --delimiter and --decimal."),
        ("The upload options label and drop set it aside.", "--label and --drop set it aside."),
        ("dpi should be more. The title is long.", "--dpi should be more. The title is long."),
        ("The file's 'label=x' is odd; set drop=3.", "The file's 'label=x' is odd; set --drop 3."),
    ],
)
def test_messages_name_flags_and_leave_the_users_text_alone(message, expected):
    assert in_flags(message) == expected
