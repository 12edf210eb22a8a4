"""The biplot, a profile's heat map, a dataset's scatter plot, and colouring on a fit's scale."""

import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from scipy import sparse

from algorithms import InputError, Table
from algorithms.data.dataset import Dataset
from algorithms.solution import operate
from service.plots import PlotOptions, ScatterOptions
from service.plots.biplot import draw_biplot
from service.plots.coloring import choose_coloring
from service.plots.scatter import draw_scatter
from service.plots.subject import Subject
from tests.service.plots.jobs import fitted, painted, texts
from tests.tables import as_table, customers

FRAME = customers(90)
TABLE = as_table(FRAME)
MIXED = {"encode": True, "standardize": True}


def test_a_biplots_arrows_end_at_the_strongest_columns_correlations():
    job = fitted("pca", TABLE, prepare=MIXED, extras=["column_correlations"])
    expected = dict(zip(job.fields["columns"], job.fields["column_correlations"], strict=True))
    strongest = sorted(expected, key=lambda name: -np.linalg.norm(expected[name]))[:5]
    axes = painted(draw_biplot, fitted("pca", TABLE, prepare=MIXED), count=5)[0]
    tips = {each.get_text(): each.xy for each in axes.texts if each.get_text()}
    assert list(tips) == strongest
    scales = [each._functions[0] for each in axes.child_axes]
    for name, tip in tips.items():
        assert_allclose([read(at) for read, at in zip(scales, tip, strict=True)], expected[name])


def test_copies_of_a_column_share_an_arrow_and_no_names_overlap():
    random = np.random.default_rng(0)
    alike = random.normal(size=(80, 2)).repeat([12, 2], axis=1) + random.normal(0, 0.1, (80, 14))
    rows = np.column_stack([alike, alike[:, 0], alike[:, 0]])
    table = Table.of(rows, columns=[f"Monthly measurement {at}" for at in range(16)])
    axes = painted(draw_biplot, fitted("pca", table), count=40)[0]
    names = [each for each in axes.texts if each.get_text()]
    assert len(names) == 14
    assert "Monthly measurement 0 and 2 more" in [each.get_text() for each in names]
    axes.figure.draw_without_rendering()
    boxes = [each.get_window_extent() for each in names]
    assert [box.count_overlaps(boxes) for box in boxes] == [1] * 14


def test_a_biplot_of_one_component_is_a_bar_chart():
    found = texts("biplot", fitted("pca", TABLE, prepare=MIXED, n_components=1))
    assert "contract=Monthly" in found
    assert any(each.startswith("Correlation with Component 1") for each in found)


def test_a_profiles_heat_map_shows_means_and_shares():
    job = fitted("pca", TABLE, prepare=MIXED)
    found = texts("profile", operate(job, "profile", job, 1, by="contract"))
    monthly = FRAME[FRAME.contract == "Monthly"]
    assert {"spend", "churn=yes", "Monthly", "(30)"} <= set(found)
    assert f"{monthly.spend.mean():.3g}" in found
    assert f"{(monthly.churn == 'yes').mean():.0%}" in found


def test_a_scatter_plot_draws_the_named_columns_of_complete_rows():
    frame = FRAME.assign(spend=FRAME.spend.mask(FRAME.index < 2))
    figure, dataset = Figure(), Dataset(as_table(frame))
    title = draw_scatter(figure, dataset, ScatterOptions(columns="spend,calls", color="none"), None)
    assert title == "88 rows, without 2 that lack a value"
    points = figure.axes[0].collections[0].get_offsets()
    assert sorted(map(tuple, points.tolist())) == sorted(
        zip(frame.spend[2:], frame.calls[2:], strict=True)
    )
    for options, message in [({"columns": "spend,cals"}, "'calls'"), ({"axes": "1"}, "two or")]:
        with pytest.raises(InputError, match=message):
            draw_scatter(Figure(), dataset, ScatterOptions(**options), None)


def test_a_gene_colours_a_chain_on_the_normalised_log_scale():
    counts = np.random.default_rng(0).poisson(2, (40, 12))
    steps = {"normalize": "total", "log1p": True, "top_variable": 4}
    reduced = fitted("pca", Table.of(sparse.csr_array(counts)), prepare=steps)
    job = fitted("pca", reduced, prepare={"subset": list(range(5, 30))})
    gene = next(at for at in range(12) if f"x{at + 1}" not in reduced.fields["columns"])
    coloring = choose_coloring(Subject(job, PlotOptions(color=f"x{gene + 1}")))
    totals = counts.sum(axis=1)
    assert_allclose(coloring.values, np.log1p(counts[:, gene] / totals * np.median(totals))[5:30])
    assert coloring.name == f"x{gene + 1} (normalised, log1p)"
