"""Finished jobs of each kind, made without a server, and what their plots show."""

from xml.etree import ElementTree

import numpy as np
from matplotlib.figure import Figure

import algorithms
from algorithms.data.dataset import Dataset
from algorithms.data.table import Table
from algorithms.model.run import Inputs
from algorithms.operations.catalog import perform
from algorithms.operations.sweep import SweepSpec
from algorithms.solution import operate
from service.plots import PlotOptions, draw
from service.plots.subject import Subject


def blobs(n_rows=60, n_columns=4, n_classes=3, **about):
    random = np.random.default_rng(0)
    codes = np.arange(n_rows) % n_classes
    rows = 4 * random.normal(size=(n_classes, n_columns))[codes]
    about.setdefault("labels", [f"class {code}" for code in codes])
    return Table.of(rows + random.normal(size=rows.shape), **about)


def fitted(method, data, **params):
    return algorithms.fit(method, data, threads=1, **params).run


def transformed(job, table):
    return operate(job, "transform", Dataset(table), threads=1)


def reconstructed(job, codes):
    return operate(job, "reconstruct", Dataset(Table.of(codes)), threads=1)


def swept(method, table, over, **options):
    return perform(
        SweepSpec(method=method, over=over, **options), Inputs(Dataset(table)), threads=1
    )


def texts(name, job, clustering=None, **options):
    """Every piece of text in the plot, read back from its SVG."""
    svg = ElementTree.fromstring(draw(name, "svg", job, PlotOptions(**options), clustering))
    return ["".join(each.itertext()) for each in svg.findall(".//{*}text")]


def painted(painter, job, clustering=None, **options):
    """The axes of the figure that a painter fills."""
    figure = Figure()
    painter(figure, Subject(job, PlotOptions(**options), clustering))
    return figure.axes
