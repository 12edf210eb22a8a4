from pathlib import Path

import pytest
from hypothesis import settings

from tests.servers import Server

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=25)
settings.load_profile("seeded")

TESTS = Path(__file__).parent
REAL_DATA = TESTS.parents[1] / "shared" / "data"
# The first compile the kernels for all. The others are the longest, which must not be left to last.
FIRST = [TESTS / "algorithms", TESTS / "worker", TESTS / "test_docs.py"]


def pytest_collection_modifyitems(items):
    """The quick tier is whatever starts no server and reads no real data."""
    for item in items:
        needs_more = {"server", "start_server", "real_file"} & set(item.fixturenames)
        if needs_more or item.path.is_relative_to(TESTS / "worker"):
            item.add_marker("slow")
    items.sort(key=lambda item: [not item.path.is_relative_to(path) for path in FIRST])


@pytest.fixture(scope="session")
def real_file():
    """Finds a real data set beside the checkout, and skips the test where there is none."""

    def find(name):
        if not (REAL_DATA / name).exists():
            pytest.skip(f"{name} is not beside the checkout")
        return REAL_DATA / name

    return find


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """A real `lowdim serve` with default settings, shared by the tests that do it no harm."""
    started = Server(tmp_path_factory.mktemp("server"))
    yield started
    started.close()


@pytest.fixture
def client(server):
    return server.client


@pytest.fixture
def start_server(tmp_path_factory):
    """Starts servers of the test's own."""
    started = []

    def start(env=None, folder=None):
        started.append(Server(folder or tmp_path_factory.mktemp("server"), env))
        return started[-1]

    yield start
    for each in started:
        each.close()
