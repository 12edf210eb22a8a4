"""Finished jobs of each kind, made without a server, and what their plots show."""

from xml.etree import ElementTree

import numpy as np
from matplotlib.figure import Figure

import algorithms
from algorithms.core.errors import InputError
from algorithms.data.table import Table
from algorithms.results import Finished
from algorithms.run import Inputs, Trial, run
from algorithms.spec import ReconstructSpec, SweepSpec, TransformSpec
from service.plots import PlotOptions, draw
from service.plots.subject import Subject


def blobs(n_rows=60, n_columns=4, n_classes=3, **about):
    random = np.random.default_rng(0)
    codes = np.arange(n_rows) % n_classes
    rows = 4 * random.normal(size=(n_classes, n_columns))[codes]
    about.setdefault("labels", [f"class {code}" for code in codes])
    return Table.of(rows + random.normal(size=rows.shape), **about)


def fitted(method, data, **params):
    fit = algorithms.fit(method, data, threads=1, **params).fitted
    return Finished(fit.spec, fit.method, fit.result, fit.load_table, fit)


def transformed(job, table):
    return _built_on(job, TransformSpec(), table)


def reconstructed(job, codes):
    return _built_on(job, ReconstructSpec(), Table.of(codes))


def swept(method, table, over, **options):
    spec = SweepSpec(method=method, over=over, **options)
    result = run(spec, Inputs(trials=[_trial(each, table) for each in spec.fits()]))
    return Finished(spec, algorithms.METHODS[method], result, lambda: table, None)


def texts(name, job, clusters=None, **options):
    """Every piece of text in the plot, read back from its SVG."""
    svg = ElementTree.fromstring(draw(name, "svg", job, PlotOptions(**options), clusters))
    return ["".join(each.itertext()) for each in svg.findall(".//{*}text")]


def painted(painter, job, clusters=None, **options):
    """The axes of the figure that a painter fills."""
    figure = Figure()
    painter(figure, Subject(job, PlotOptions(**options), clusters))
    return figure.axes


def _built_on(job, spec, table):
    result = run(spec, Inputs(table, job.fitted), threads=1)
    return Finished(spec, job.method, result, lambda: table, job.fitted)


def _trial(spec, table):
    try:
        return Trial("job", run(spec, Inputs(table), threads=1))
    except InputError as error:
        return Trial("job", None, error.detail)
