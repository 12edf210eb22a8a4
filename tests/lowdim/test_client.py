"""`lowdim.Client`, against a real service."""

import socket
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import numpy as np
import pytest
from scipy import sparse

import lowdim
from algorithms import METHODS
from tests.servers import ENDLESS, until

pytestmark = pytest.mark.filterwarnings("ignore::lowdim.LowdimWarning")

ROWS = np.random.default_rng(0).normal(size=(30, 4)) + 4 * np.eye(4)[np.arange(30) % 3]
DROP = {"missing": "drop", "standardize": True}


def assert_same(here, there, but=()):
    assert (here.params, here.warnings, here.plots) == (there.params, there.warnings, there.plots)
    assert list(here) == list(there)
    for name in here.keys() - but:
        mine, theirs = here[name], there[name]
        if isinstance(mine, np.ndarray):
            mine, theirs = ((each.dtype, each.shape, each.tobytes()) for each in (mine, theirs))
        assert mine == theirs, name


@pytest.mark.parametrize("method", METHODS.values(), ids=list(METHODS))
def test_every_method_gives_the_same_fields_here_and_there(remote, method):
    arguments = (method.name, ROWS, np.arange(30) % 3)
    here, there = (each.fit(*arguments, **method.example) for each in (lowdim, remote))
    assert_same(here, there)
    assert repr(here) == repr(there)
    if method.transform:
        assert_same(here.apply(ROWS[:5]), there.apply(ROWS[:5]))


def test_a_frames_whole_journey_is_the_same_here_and_there(remote, customers, tmp_path):
    def journey(engine):
        reduced = engine.fit("pca", customers, prepare=DROP)
        sweep = engine.sweep("kmeans", reduced, over={"n_clusters": range(2, 5)})
        sweep.best.save(tmp_path / "model")
        sweep.best.save_rows(tmp_path / "rows.csv")
        files = [(tmp_path / name).read_bytes() for name in ("model", "rows.csv")]
        files.append(reduced.plot(color=sweep.best, dpi=50).png)
        profiles = sweep.best.profile(), reduced.profile(subset=customers["plan"] == "plus")
        return sweep, files, *profiles, reduced.decode([[0, 1]]), sweep.best.apply(customers[:9])

    (sweep, files, *work), (its_sweep, its_files, *its_work) = journey(lowdim), journey(remote)
    assert_same(sweep, its_sweep, but={"jobs"})
    assert files == its_files
    for here, there in zip(work, its_work, strict=True):
        assert_same(here, there)
    assert its_sweep.best.to_frame().equals(sweep.best.to_frame())
    assert its_work[-1].to_frame().equals(work[-1].to_frame())
    assert_same(remote.job(its_sweep.best.id), sweep.best)


@pytest.mark.parametrize(
    "data", [sparse.csr_array(ROWS * (ROWS > 0)), np.arange(96).reshape(6, 4, 4) ** 2]
)
def test_sparse_rows_and_images_stay_what_they_are(remote, data):
    assert_same(lowdim.fit("pca", data), remote.fit("pca", data))
    stored = remote.datasets()[0]
    assert (stored["sparse"], bool(stored["image_shape"])) == (data.ndim == 2, data.ndim == 3)


def test_a_table_is_uploaded_once_and_again_only_if_it_changed_or_is_gone(remote):
    def dataset_of(data):
        remote.fit("pca", data)
        return remote.jobs()[0]["dataset"]

    rows = ROWS.copy()
    first = dataset_of(rows)
    assert dataset_of(rows.copy()) == dataset_of(lowdim.read(rows)) == first
    rows[0, 0] += 1
    assert dataset_of(rows) != first
    with pytest.raises(lowdim.ServiceError) as refusal:
        remote.delete(first)
    assert refusal.value.status == 409
    remote.delete(first, cascade=True)
    assert dataset_of(ROWS) != first
    assert first not in [dataset["id"] for dataset in remote.datasets()]


def test_refusals_and_failures_are_the_same_errors_here_and_there(remote):
    only_the_job_can_tell = {"prepare": {"log1p": True}}
    for params in ({"n_components": 9}, {"seed": -1}, only_the_job_can_tell):
        with pytest.raises(lowdim.InputError) as here:
            lowdim.fit("pca", ROWS, **params)
        with pytest.raises(lowdim.InputError) as there:
            remote.fit("pca", ROWS, **params)
        assert (str(there.value), there.value.pointer) == (str(here.value), here.value.pointer)


def test_encode_leaves_dropped_text_out_here_and_there(remote, customers):
    source = lowdim.read(customers, drop="plan,joined", label="none")
    for engine in (lowdim, remote):
        columns = engine.fit("pca", source, prepare=DROP | {"encode": True})["columns"]
        assert columns == ["spend", "visits", "region=north", "region=south"]


def test_a_chain_stays_where_it_began(remote):
    with pytest.raises(lowdim.InputError, match="in this process"):
        remote.fit("pca", lowdim.fit("pca", ROWS))
    with pytest.raises(lowdim.InputError, match="its Client"):
        lowdim.fit("pca", remote.fit("pca", ROWS))


def test_ctrl_c_cancels_the_job(remote):
    def interrupt(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        remote.fit("gmm", ENDLESS["data"], callback=interrupt, **ENDLESS["params"])
    until(lambda: remote.jobs()[0]["status"] == "canceled")
    with pytest.raises(lowdim.ServiceError, match="was canceled"):
        remote.job(remote.jobs()[0]["id"])


@pytest.fixture
def unreliable(server):
    """A proxy that turns a job away once, and then loses the reply to its second sending."""
    sent_at = []

    class Proxy(BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            is_job = (self.command, self.path) == ("POST", "/v1/jobs")
            sent_at.extend([time.monotonic()] * is_job)
            reply = httpx.Response(429, headers={"Retry-After": "1"})
            if not (is_job and len(sent_at) == 1):
                headers = {n: v for n, v in self.headers.items() if n != "Host"}
                reply = server.client.request(
                    self.command, self.path, content=body, headers=headers
                )
            if not (is_job and len(sent_at) == 2):
                self.send_response_only(reply.status_code)
                for header in reply.headers.items():
                    self.send_header(*header)
                self.send_header("Connection", "close")
                self.end_headers()
                self.wfile.write(reply.content)

        do_POST = do_DELETE = do_GET

    with ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        threading.Thread(target=proxy.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{proxy.server_port}", sent_at
        proxy.shutdown()


def test_a_busy_service_and_a_lost_reply_still_make_one_job(unreliable):
    url, sent_at = unreliable
    with lowdim.Client(url) as client:
        result = client.fit("pca", ROWS)
        dataset = client.datasets()[0]["id"]
        assert [job["id"] for job in client.jobs(dataset=dataset)] == [result.id]
        client.delete_uploads()
    assert len(sent_at) == 3
    assert sent_at[1] - sent_at[0] >= 1


def test_an_address_where_nothing_listens_is_named():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unused.getsockname()[1]}"
        with lowdim.Client(url) as client, pytest.raises(lowdim.ServiceError, match=url):
            client.fit("pca", ROWS)
