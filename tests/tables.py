"""A generated table of customers, with every kind of column."""

import numpy as np
import pandas as pd

from algorithms import Table
from algorithms.data.labels import Labels

NUMBERS = ["tenure", "spend", "calls"]


def customers(count=200):
    """Three segments, which differ in tenure, spending and contract."""
    random = np.random.default_rng(0)
    segment = np.arange(count) % 3
    tenure = np.rint(5 + 20 * segment + random.uniform(0, 12, count))
    joined = pd.Timestamp("2026-01-01") - pd.to_timedelta(30 * tenure + segment**2, "D")
    return pd.DataFrame(
        {
            "id": [f"C{number:04}" for number in range(count)],
            "tenure": tenure,
            "spend": (90 - 25 * segment + random.normal(0, 6, count)).round(2),
            "calls": random.poisson(2, count),
            "contract": np.array(["Monthly", "One year", "Two years"])[segment],
            "region": random.choice(np.array(["north", "south", None]), count, p=[0.5, 0.4, 0.1]),
            "joined": joined.strftime("%Y-%m-%d"),
            "note": [f"rang {number % 150} times" for number in range(count)],
            "churn": np.where(random.random(count) < 0.6 - 0.25 * segment, "yes", "no"),
        }
    )


def as_table(frame, form=np.asarray):
    """As a reader gives it, with `id` as the row names and `churn` as the label."""
    numbers = frame.select_dtypes("number")
    text = {
        name: frame[name].to_numpy(object, na_value=None) for name in frame if name not in numbers
    }
    labels = text.pop("churn", None)
    return Table.of(
        form(numbers.to_numpy(float)),
        columns=list(numbers),
        labels=None if labels is None else Labels.of(labels, "churn"),
        annotations=text,
        row_names="id" if "id" in text else None,
    )
