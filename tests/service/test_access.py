"""Nobody sees another's data, and no web page drives a service without keys."""

import stat

import pytest

from tests.servers import WAIT, Client, Server, lowdim, problem

pytestmark = pytest.mark.slow

KEYS = {
    "LOWDIM_API_KEYS": "ours:first-secret,ours:second-secret,theirs:third-secret",
    "LOWDIM_CHECK_KEYS": "ours:grader-secret,ours:classmate-secret",
}
SMALL = {"method": "pca", "data": [[1, 2], [3, 5], [6, 7]]}
VIEWS = ["", "/result", "/result/embedding.npy", "/annotations", "/events", "/plots/embedding.png"]


@pytest.fixture(scope="module")
def locked(tmp_path_factory):
    started = Server(tmp_path_factory.mktemp("locked"), KEYS)
    yield started
    started.close()


@pytest.fixture
def holder_of(locked):
    clients = []
    yield lambda key: clients.append(Client(locked.url, f"{key}-secret")) or clients[-1]
    for client in clients:
        client.close()


def test_every_call_under_v1_needs_a_key(locked, holder_of):
    paths = locked.client.get("/openapi.json").json()["paths"]
    calls = [(verb, path) for path in paths for verb in paths[path] if path.startswith("/v1")]
    assert len(calls) > 15
    for client in (locked.client, holder_of("wrong")):
        for verb, path in calls:
            reply = client.request(verb, path)
            problem(reply, 401)
            assert reply.headers["www-authenticate"] == "Bearer"
    assert locked.client.get("/readyz", headers={"Host": "lowdim.example"}).status_code == 200


def test_anothers_ids_do_not_exist(holder_of):
    ours, theirs = holder_of("first"), holder_of("third")
    dataset, job = ours.upload(b"1,2\n3,5\n6,7\n")["id"], ours.run(**SMALL)
    clustering = ours.run(**SMALL | {"method": "kmeans", "params": {"n_clusters": 2}})
    path, own = job["links"]["self"], theirs.run(**SMALL)
    for reply in (
        *(theirs.get(path + view) for view in VIEWS),
        *(theirs.post(f"{path}/{call}", json={}) for call in ("cancel", "transform", "check")),
        *(theirs.delete(each) for each in (path, f"/v1/datasets/{dataset}")),
        theirs.get(f"/v1/datasets/{dataset}"),
        theirs.get(own["links"]["plots"]["embedding"], params={"color": clustering["id"]}),
    ):
        problem(reply, 404)
    for source in (dataset, job["id"]):
        theirs.refusal(status=404, method="pca", dataset=source)
        theirs.refusal(own["links"]["reconstruct"], status=404, embedding=source)
    assert [each["id"] for each in theirs.get("/v1/jobs").json()["items"]] == [own["id"]]
    assert theirs.get("/v1/datasets").json()["items"] == []


def test_an_owners_keys_share_its_data_but_not_anothers_idempotency_keys(holder_of):
    def post(key):
        reply = holder_of(key).post("/v1/jobs", json=SMALL, headers={"Idempotency-Key": "same"})
        return reply.json()["id"]

    assert post("first") == post("second") != post("third")


def test_a_check_key_reads_only_its_own_verdicts_and_no_distance(holder_of):
    ours, grader, classmate = map(holder_of, ("first", "grader", "classmate"))
    reference = ours.run(**SMALL)
    path, body = reference["links"]["self"], {"answer": {"eigenvalues": [1, 1]}}
    check = grader.post(f"{path}/check?include=result", json=body, headers=WAIT).json()
    verdicts = [check["result"], grader.get(check["links"]["result"]).json()]
    verdicts.append({"checks": grader.get(f"{check['links']['result']}/checks.json").json()})
    assert all("error" not in verdict["checks"][0] for verdict in verdicts)
    assert ours.wait(check)["result"]["checks"][0]["error"] > 0

    grader.refusal(f"{path}/check", **body, tolerance={"eigenvalues": 0.5})
    problem(classmate.get(check["links"]["self"]), 404)
    problem(classmate.get(check["links"]["result"]), 404)
    for reply in (
        *(grader.get(path + view) for view in VIEWS),
        *(
            grader.post(f"{path}/{call}", json={})
            for call in ("cancel", "transform", "reconstruct")
        ),
        *(grader.get(each) for each in ("/v1/jobs", "/v1/datasets")),
        grader.delete(path),
        grader.post("/v1/jobs", json={"method": "pca", "dataset": reference["id"]}),
    ):
        assert reply.status_code in (403, 404), reply.url


def test_keys_are_neither_logged_nor_stored_and_redis_is_private(locked, holder_of):
    reference = holder_of("first").run(**SMALL)
    holder_of("grader").run(reference["links"]["check"], answer={})
    stored = [path for path in locked.data.rglob("*") if path.is_file()]
    assert any(b"lowdim:record" in path.read_bytes() for path in stored)
    assert not any(b"-secret" in path.read_bytes() for path in (locked.log, *stored))
    for path in (locked.data, *locked.data.glob("redis.sock"), *locked.data.glob("appendonly*")):
        assert not path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO)
    assert not locked.child("-server").net_connections("inet")


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "attacker.example"},
        {"Host": "localhost.attacker.example:8000"},
        {"Origin": "https://attacker.example"},
        {"Origin": "http://localhost:1"},
        {"Origin": "null"},
    ],
)
def test_without_keys_a_foreign_page_is_refused(client, headers):
    problem(client.post("/v1/jobs", json=SMALL, headers=headers), 403)
    problem(client.get("/v1/jobs", headers=headers), 403)


def test_without_keys_its_own_page_and_named_hosts_are_served(start_server):
    server = start_server({"LOWDIM_ALLOWED_HOSTS": "api"})
    for headers in ({"Origin": server.url}, {"Host": "api:8000"}, {"Host": "[::1]:8000"}):
        assert server.client.get("/v1/jobs", headers=headers).status_code == 200


@pytest.mark.parametrize(
    ("arguments", "env", "words"),
    [
        (["--host", "0.0.0.0"], {}, "LOWDIM_API_KEYS"),
        ([], {"LOWDIM_API_KEYS": "no-owner-secret"}, "owner:key"),
        ([], {"LOWDIM_CHECK_KEYS": "ours:only-secret"}, "set both"),
    ],
)
def test_an_unsafe_start_is_refused(arguments, env, words):
    ended = lowdim("api", "--port", 0, *arguments, env=env)
    assert ended.returncode == 1
    assert words in ended.stderr
    assert "-secret" not in ended.stderr
