"""What any version stored opens whole, and can be built on."""

import numpy as np
import pytest

from tests.servers import LOWDIM
from tests.worker.cluster import Cluster
from tests.worker.stores.snapshot import FOLDER, ROWS, load
from worker.store.connection import FORMAT_VERSION

# A problem's title is its status's name, which RFC 9110 changed. It is not stored.
RENAMED_STATUSES = {"Unprocessable Entity": "Unprocessable Content"}


def assert_holds(reply, saved):
    """A later version may add members, but not change or drop one."""
    if isinstance(saved, dict):
        for name in saved:
            assert_holds(reply[name], saved[name])
    else:
        assert reply == (RENAMED_STATUSES.get(saved, saved) if isinstance(saved, str) else saved)


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_saved_store_opens_whole(version):
    with Cluster(workers=0) as cluster:
        saved = load(FOLDER / f"version-{version}.json.gz", cluster.store)
        cluster.workers.append(cluster.start("worker", LOWDIM, "worker"))
        client = cluster.start_api()

        assert client.wait(saved["queued"])["status"] == "succeeded"
        usage, total = client.get("/v1/usage").json(), cluster.store.hget("lowdim:state", "bytes")
        records = cluster.store.keys("lowdim:record:*")
        assert usage["bytes"] == sum(int(cluster.store.hget(each, "bytes")) for each in records)
        assert (usage["bytes"], usage["jobs"]) == (int(total), len(saved["jobs"]) + 1)
        for member in ("parent", "dataset"):
            value = next(job[member] for job in saved["jobs"] if job[member])
            found = client.get("/v1/jobs", params={member: value}).json()["items"]
            expected = [job["id"] for job in saved["jobs"] if job[member] == value]
            assert [job["id"] for job in found] == expected
        assert any(job["error"] for job in saved["jobs"])
        for dataset in saved["datasets"]:
            assert_holds(client.get(f"/v1/datasets/{dataset['id']}").json(), dataset)
        named = next(each["id"] for each in saved["datasets"] if each["label"])
        steps = {"columns": ["x", "class"], "encode": True}
        encoded = client.run(method="pca", dataset=named, prepare=steps)
        assert encoded["result"]["columns"] == ["x", "class=a", "class=b", "class=c"]
        for job in saved["jobs"]:
            assert_holds(client.wait(job), job)
            if job["operation"] == "transform":
                again = client.run(f"/v1/jobs/{job['parent']}/transform", data=ROWS[:3] + 0.5)
                assert ("novelty" in again["result"]) == (job["method"] in ("kmeans", "gmm"))
                for name, value in job["result"].items():
                    np.testing.assert_allclose(
                        again["result"][name], value, atol=1e-3 * np.ptp(value)
                    )
