from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=25)
settings.load_profile("seeded")

REAL_DATA = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def real_file():
    """Finds a real data set beside the checkout, and skips the test where there is none."""

    def find(name):
        if not (REAL_DATA / name).exists():
            pytest.skip(f"{name} is not beside the checkout")
        return REAL_DATA / name

    return find
