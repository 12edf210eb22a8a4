from dataclasses import replace

import numpy as np
import pytest

from algorithms.core.context import Context
from algorithms.methods.manifold.tsne import forces
from algorithms.methods.manifold.tsne.affinities import conditional, joint_graph
from algorithms.methods.manifold.tsne.mesh import Mesh, MeshGrid
from algorithms.methods.manifold.tsne.tree import Tree
from algorithms.neighbors.index import Index, all_squared_distances
from tests.algorithms.methods.manifold.tsne import oracles

ROWS = np.random.default_rng(0).normal(size=(37, 5)).astype(np.float32)


def probabilities():
    return conditional(all_squared_distances(ROWS, Context()), 8, Context())


def graph():
    return joint_graph(Index.of(ROWS, Context()).neighbors(36, Context()), 8, Context())


def as_points(embedding):
    points = np.zeros((len(embedding), 2 if embedding.shape[1] < 3 else 4), np.float32)
    points[:, : embedding.shape[1]] = embedding
    return points


OBJECTIVES = {
    "tsne": (lambda: forces.SparseStudent(graph()), oracles.student_cost),
    "exact tsne": (lambda: forces.DenseStudent(probabilities()), oracles.student_cost),
    "sne": (lambda: forces.DenseGaussian(probabilities(), False), oracles.gaussian_cost),
    "symmetric sne": (
        lambda: forces.DenseGaussian(probabilities(), True),
        oracles.symmetric_gaussian_cost,
    ),
}


@pytest.mark.parametrize("width", [1, 2, 3])
@pytest.mark.parametrize("name", OBJECTIVES)
def test_cost_and_gradient_match_finite_differences(name, width):
    make, cost = OBJECTIVES[name]
    objective, p = make(), oracles.conditional(oracles.squared_distances(ROWS), 8)
    embedding = np.random.default_rng(1).normal(size=(37, width))
    nudges = 1e-5 * np.eye(embedding.size).reshape(-1, 37, width)
    slopes = [(cost(p, embedding + nudge) - cost(p, embedding - nudge)) / 2e-5 for nudge in nudges]
    pull, push, normaliser, ours = objective(as_points(embedding), True)
    gradient = 4 * objective.cost_scale * (pull - push / normaliser)[:, :width].ravel()
    assert objective.cost_scale * ours == pytest.approx(cost(p, embedding), rel=1e-4)
    assert np.linalg.norm(gradient - slopes) < 1e-4 * np.linalg.norm(slopes)


def test_a_patient_objective_has_the_true_cost_always_and_the_true_pull_at_rest():
    patient, eager = forces.SparseStudent(graph(), patience=3), forces.SparseStudent(graph())
    first, second = map(as_points, np.random.default_rng(1).normal(size=(2, 37, 2)))
    patient(first, False)
    true, early, _, renewed = eager(second, True), *(patient(second, True) for _ in range(3))
    assert early.cost == true.cost
    assert not np.array_equal(early.pull, true.pull)
    assert np.array_equal(renewed.pull, true.pull)


def mesh(points):
    return Mesh(points, points.min(axis=0), MeshGrid.covering(np.ptp(points, axis=0).astype(float)))


@pytest.mark.parametrize("scale", [1e-5, 0.02, 0.5, 3])
@pytest.mark.parametrize(
    ("field", "width"), [(mesh, 1), (mesh, 2), (Tree, 1), (Tree, 2), (Tree, 3)]
)
def test_fast_repulsion_matches_all_pairs(field, width, scale):
    points = as_points(scale * oracles.blobs(1500, width, 8)[0])
    expected, normaliser = oracles.repulsion(points.astype(float))
    push = np.zeros_like(points)
    assert field(points).repel(push) == pytest.approx(normaliser, rel=0.015)
    assert np.linalg.norm(push - expected) < 0.03 * np.linalg.norm(expected)


@pytest.mark.parametrize("sides", [(100, 100), (400, 40), (2000, 0)])
def test_a_split_kernel_gives_what_the_whole_one_does(sides):
    points = as_points(np.random.default_rng(0).random((3000, 2)) * sides)
    grid, (split, whole) = MeshGrid.covering(np.array(sides, float)), np.zeros((2, 3000, 2), "f4")
    assert grid.part == "short"
    normaliser = Mesh(points, points.min(axis=0), replace(grid, part="whole")).repel(whole)
    assert Mesh(points, points.min(axis=0), grid).repel(split) == pytest.approx(normaliser, 1e-3)
    assert np.linalg.norm(split - whole) < 2e-3 * np.linalg.norm(whole)


def test_a_stray_point_does_not_get_a_vast_grid():
    points = as_points(np.random.default_rng(0).normal(size=(8000, 2)))
    assert isinstance(forces.repulsive_field(points), Mesh)
    points[0] = 1e3
    assert isinstance(forces.repulsive_field(points), Tree)


def test_coinciding_points_feel_no_force():
    points, push = np.ones((2000, 2), np.float32), np.ones((2000, 2), np.float32)
    assert Tree(points).repel(push) == 2000 * 1999
    assert np.abs(push).max() < 1e-3
