import numpy as np
import pandas as pd
import pytest

import lowdim


@pytest.fixture
def remote(server):
    with lowdim.Client(server.url) as client:
        yield client
        client.delete_uploads()


@pytest.fixture
def customers():
    """Three segments of 20, which differ in what they spend and in their plan. One has a gap."""
    random, segment = np.random.default_rng(0), np.arange(60) % 3
    frame = pd.DataFrame(
        {
            "spend": np.array([10, 50, 90])[segment] + random.normal(size=60),
            "visits": np.array([9, 2, 5])[segment] + random.normal(0, 0.3, 60),
            "plan": np.array(["basic", "plus", "=max"])[segment],
            "region": pd.Categorical(np.array(["north", "south"])[np.arange(60) % 2]),
            "joined": pd.date_range("2020-01-01", periods=60)[random.permutation(60)],
        },
        pd.Index([f"c{number}" for number in range(60)], name="customer"),
    )
    frame.loc["c4", "visits"] = np.nan
    return frame
