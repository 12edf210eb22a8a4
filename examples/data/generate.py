"""Write the manual's example files beside this script. No row is a real observation."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist, squareform

FOLDER = Path(__file__).parent


def customers(rng: np.random.Generator, count: int, first_id: int) -> pd.DataFrame:
    """A shop's regular, bulk and new customers, of whom a few gave no age."""
    group = rng.choice(3, count, p=[0.45, 0.25, 0.3])

    def amount(medians: list[float], spread: float) -> np.ndarray:
        return np.round(np.take(medians, group) * rng.lognormal(0, spread, count)).astype(int)

    def category(values: list[str], shares: list[list[float]]) -> list[str]:
        return [rng.choice(values, p=shares[own]) for own in group]

    table = pd.DataFrame({"customer_id": [f"C{first_id + row}" for row in range(count)]})
    table["age"] = pd.Series(amount([48, 44, 28], 0.15), dtype="Int64")
    table["months"] = amount([50, 36, 8], 0.25)
    table["orders"] = amount([30, 8, 12], 0.2)
    table["basket"] = amount([300, 1400, 350], 0.25)
    table["plan"] = category(
        ["basic", "plus", "business"], [[0.2, 0.75, 0.05], [0.1, 0.1, 0.8], [0.85, 0.13, 0.02]]
    )
    table["channel"] = category(
        ["shop", "web", "app"], [[0.6, 0.3, 0.1], [0.2, 0.7, 0.1], [0.05, 0.2, 0.75]]
    )
    table["churned"] = category(["yes", "no"], [[0.05, 0.95], [0.15, 0.85], [0.45, 0.55]])
    table.loc[rng.random(count) < 0.02, "age"] = pd.NA
    return table


def cells(rng: np.random.Generator) -> pd.DataFrame:
    """Counts of 200 genes in 240 cells of four types. Type t is marked by genes 10t+1 to 10t+10."""
    cell_type = np.repeat(range(4), [90, 70, 50, 30])
    marks = np.arange(200) // 10 == cell_type[:, None]
    rates = rng.lognormal(-0.7, 0.7, 200) * np.where(marks, 12, 1)
    depth = rng.lognormal(0, 0.4, (len(cell_type), 1))
    table = pd.DataFrame(rng.poisson(rates * depth), columns=[f"gene{n}" for n in range(1, 201)])
    table.insert(0, "barcode", [f"cell{n}" for n in range(1, len(table) + 1)])
    return table


def articles(rng: np.random.Generator) -> pd.DataFrame:
    """Unit vectors around four directions, which stand in for a language model's embeddings."""
    topics = ["sport", "cooking", "travel", "science"]
    topic = rng.choice(len(topics), 200)
    vectors = rng.normal(size=(len(topics), 24))[topic] + rng.normal(0, 0.7, (len(topic), 24))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    titles = [f"Article {row + 1}, on {topics[own]}" for row, own in enumerate(topic)]
    return pd.DataFrame({"title": titles, "embedding": vectors.round(3).tolist()})


def sites(rng: np.random.Generator) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Bray-Curtis distances between 24 sites whose species follow moisture, and the habitats."""
    names = pd.Index([f"site{n}" for n in range(1, 25)], name="site")
    habitat = np.repeat(range(3), 8)
    moisture = habitat + rng.normal(0, 0.15, len(names))
    preferred = rng.uniform(-0.5, 2.5, 30)
    counts = rng.poisson(12 * np.exp(-((moisture[:, None] - preferred) ** 2)))
    distances = pd.DataFrame(squareform(pdist(counts, "braycurtis")), names, names).round(3)
    return distances, pd.DataFrame({"habitat": np.take(["heath", "meadow", "bog"], habitat)}, names)


def main() -> None:
    rng = np.random.default_rng(0)
    customers(rng, 400, 1001).to_csv(FOLDER / "customers.csv", index=False)
    newcomers = customers(rng, 4, 2001).drop(columns="churned")
    newcomers.loc[3, "basket"] = 9000  # like no earlier customer
    newcomers.to_csv(FOLDER / "new_customers.csv", index=False)
    cells(rng).to_csv(FOLDER / "cells.csv", index=False)
    articles(rng).to_csv(FOLDER / "articles.csv", index=False)
    distances, habitats = sites(rng)
    distances.to_csv(FOLDER / "site_distances.csv")
    habitats.to_csv(FOLDER / "sites.csv")


if __name__ == "__main__":
    main()
