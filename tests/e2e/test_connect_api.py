"""One script of requests for Graft and for Apache Kafka Connect; and a connector's life through kafka-connect-py."""

import pytest
from kafka_connect import KafkaConnect
from requests import HTTPError

from stack.connect_server import ConnectWorker
from stack.lockstep import Lockstep, shape, values
from stack.waiting import eventually
from stack.worker import Worker

SOURCE = "org.apache.kafka.connect.file.FileStreamSourceConnector"
SINK = "org.apache.kafka.connect.file.FileStreamSinkConnector"
TEXT = {"value.converter": "org.apache.kafka.connect.storage.StringConverter"}
PLANTS = ["fern", "moss", "ivy"]


@pytest.fixture(scope="module")
def workers(kafka, tmp_path_factory):
    files, flush = tmp_path_factory.mktemp("files"), {"offset.flush.interval.ms": 100}
    graft = Worker.create(tmp_path_factory.mktemp("graft"), kafka.address, flush | {"plugins.file.root": files})
    with graft, ConnectWorker.distributed(tmp_path_factory.mktemp("connect"), kafka.address, flush) as connect:
        yield graft, connect, files


@pytest.fixture
def both(workers):
    lockstep = Lockstep(*workers[:2])
    yield lockstep
    assert not lockstep.differences, "\n".join(lockstep.differences)


@pytest.fixture
def source(both, workers):
    for tag in both.workers:
        (workers[2] / f"{tag}.in").write_text("fern\nmoss\n")
    return {"connector.class": SOURCE, "file": f"{workers[2]}/TAG.in", "topic": "TAG"} | TEXT


@pytest.fixture
def sink(both, workers, kafka):
    for tag in both.workers:
        kafka.produce(kafka.create_topic(tag), PLANTS)
    return {"connector.class": SINK, "file": f"{workers[2]}/TAG.out", "topics": "TAG"} | TEXT


def without_tasks(info):
    """Kafka Connect answers a change before it has made the tasks."""
    return values(info | {"tasks": type(info["tasks"]).__name__})


def shape_without(word):
    return lambda body: {each for each in shape(body) if word not in each}


def test_the_worker(both):
    for path in ("/", "/health", "/connectors", "/connectors/", "/connectors?expand=status", "/nothing"):
        both.send("GET", path)
    both.send("DELETE", "/connectors")
    both.send("POST", "/")
    both.send("HEAD", "/connectors")


def test_an_absent_connector(both):
    for request in (
        *("GET ", "DELETE ", "GET /config", "GET /status", "GET /tasks", "GET /tasks-config", "GET /tasks/0/status"),
        *("PUT /pause", "PUT /resume", "PUT /stop", "POST /restart", "POST /restart?includeTasks=true"),
        *("POST /tasks/0/restart", "GET /topics", "PUT /topics/reset", "GET /offsets", "DELETE /offsets"),
    ):
        method, _, rest = request.partition(" ")
        both.send(method, f"/connectors/absent{rest}")
    both.send("PATCH", "/connectors/absent/config", {"tasks.max": "2"})
    both.send("PATCH", "/connectors/absent/offsets", {"offsets": [{"partition": {"a": 1}, "offset": None}]})


def test_wrong_configs(both, source):
    for change in (
        {"connector.class": "Nothing"},
        {"tasks.max": "0"},
        {"tasks.max": "many"},
        {"tasks.max": None},
        {"topic": ""},
        {"name": "other"},
        {"value.converter": "Nothing"},
        {"errors.tolerance": "some"},
        {"transforms": "a"},
        {"transforms": "a", "transforms.a.type": "org.apache.kafka.connect.transforms.Cast$Value"},
        {"connector.class": SINK},
        {"connector.class": SINK, "topics": "a", "topics.regex": "b"},
        {"connector.class": SINK, "topics": "a", "errors.deadletterqueue.topic.name": "a"},
    ):
        both.send("POST", "/connectors", {"name": "TAG", "config": source | change})
        both.send("PUT", "/connectors/TAG/config", source | change)
    both.send("POST", "/connectors", {"name": "TAG", "config": {}})
    for named in ({}, {"name": " "}, {"name": "a\tb"}):
        both.send("POST", "/connectors", named | {"config": source})
    both.send("PUT", "/connectors/TAG/config", {})
    both.send("POST", "/connectors", data="{}", headers={"Content-Type": "text/plain"})
    both.send("GET", "/connectors")


def test_bodies_of_the_wrong_form(both, source):
    """Graft blames the request, where Kafka Connect blames itself."""
    for body in (
        {},
        [],
        source,
        {"name": "TAG"},
        {"name": "TAG", "config": source | {"a": {"b": 1}}},
        {"name": "TAG", "config": source, "initial_state": "ASLEEP"},
    ):
        both.differ("POST", "/connectors", body, graft=400, connect=500)
    for text in ("{", ""):
        both.differ(
            "POST", "/connectors", data=text, headers={"Content-Type": "application/json"}, graft=400, connect=500
        )
    both.differ("PUT", "/connectors/TAG/config", {"name": "TAG", "config": source}, graft=400, connect=500)
    for config in ({}, {"connector.class": "Nothing"}):
        both.differ("PUT", "/connector-plugins/Nothing/config/validate", config, graft=400, connect=500)
    both.differ("GET", "/connectors/a%2Fb", graft=404, connect=400)


def test_a_sinks_life(both, sink):
    path = "/connectors/TAG"
    typed = {"tasks.max": 1, "errors.log.enable": True, "unknown.to.both": "kept"}
    both.send("POST", "/connectors", {"name": " TAG ", "config": sink | typed}, view=without_tasks)
    both.await_states("TAG", "RUNNING", "RUNNING")
    both.send("POST", "/connectors", {"name": "TAG", "config": sink})
    both.await_each(
        f"{path}/offsets", lambda read: [each["offset"] for each in read["offsets"]] == [{"kafka_offset": 3}]
    )
    for rest in ("", "/", "/config", "/status", "/topics", "/offsets", "/tasks/0/status", "/tasks/1/status"):
        both.send("GET", path + rest)
    both.send("GET", f"{path}/tasks", view=lambda tasks: [(each["id"], each["config"]["topics"]) for each in tasks])
    both.send("GET", f"{path}/tasks/x/status", view=shape)
    for query in ("", "?expand=status", "?expand=info", "?expand=info&expand=status&expand=other", "?expand=other"):
        both.send("GET", f"/connectors{query}")
    both.send("PUT", f"{path}/topics/reset")
    both.send("GET", f"{path}/topics")

    pause, resume, stop = ("pause", "PAUSED", "PAUSED"), ("resume", "RUNNING", "RUNNING"), ("stop", "STOPPED")
    for verb, *states in (pause, pause, resume, stop, stop):
        both.send("PUT", f"{path}/{verb}")
        both.await_states("TAG", *states)
        for rest in ("", "/status"):
            both.send("GET", path + rest)
    both.send("GET", f"{path}/tasks")
    for patch in ({"errors.log.enable": None, "errors.tolerance": "all"}, {}, {"tasks.max": "0"}, {"topics": None}):
        both.send("PATCH", f"{path}/config", patch, view=without_tasks)
        both.send("GET", f"{path}/config")
    both.send("PUT", f"{path}/config", sink, view=without_tasks)
    both.send("GET", f"{path}/status")

    both.send("PUT", f"{path}/resume")
    both.await_states("TAG", "RUNNING", "RUNNING")
    for task in (1, -1, 0):
        both.send("POST", f"{path}/tasks/{task}/restart")
    for query in (
        "",
        "?includeTasks=False&onlyFailed=False",
        "?includeTasks=True",
        "?includeTasks=true&onlyFailed=true",
    ):
        both.send("POST", f"{path}/restart{query}", view=shape_without("version"))
    both.send("DELETE", path)
    both.await_each("/connectors", lambda names: names == [])
    both.send("DELETE", path)


def change_offsets(both, config, partition, offset, wrong):
    path, change = "/connectors/TAG/offsets", {"offsets": [{"partition": partition, "offset": offset}]}
    both.send("POST", "/connectors", {"name": "TAG", "config": config, "initial_state": "stopped"})
    both.await_states("TAG", "STOPPED")
    for body in ({}, {"offsets": []}, *({"offsets": [each]} for each in wrong)):
        both.send("PATCH", path, body)
    cleared = {"offsets": [{"partition": partition, "offset": None}]}
    for method, body in (("PATCH", change), ("PATCH", cleared), ("PATCH", change), ("DELETE", None)):
        both.send(method, path, body)
        both.send("GET", path)
    both.send("PATCH", path, change)
    both.differ("PATCH", path, {"offsets": [{"partition": partition}]}, graft=400, connect=200)
    both.send("PUT", "/connectors/TAG/resume")
    both.await_states("TAG", "RUNNING", "RUNNING")
    both.send("PATCH", path, change)
    both.send("DELETE", path)
    both.send("DELETE", "/connectors/TAG")


def test_a_connector_that_starts_paused(both, sink):
    """Graft makes its tasks at once, and Kafka Connect when it is resumed."""
    both.send("POST", "/connectors", {"name": "TAG", "config": sink, "initial_state": "PAUSED"}, view=without_tasks)
    both.await_each("/connectors/TAG/status", lambda status: status["connector"]["state"] == "PAUSED")
    tasks = [worker.call("GET", f"/connectors/{tag}/tasks") for tag, worker in both.workers.items()]
    assert [len(each) for each in tasks] == [1, 0]
    both.send("DELETE", "/connectors/TAG")


def test_a_sinks_offsets(both, sink):
    partition = {"kafka_topic": "TAG", "kafka_partition": "0"}
    wrong = [
        {"partition": {"kafka_topic": "TAG"}, "offset": {"kafka_offset": 1}},
        {"partition": partition, "offset": {"kafka_offset": "x"}},
        {"partition": partition, "offset": {}},
    ]
    change_offsets(both, sink, partition, {"kafka_offset": "1"}, wrong)


def test_a_sources_offsets(both, source):
    change_offsets(both, source, {"filename": source["file"]}, {"position": 5}, wrong=[])


def test_a_failed_task(both, sink):
    name = "TAG%20%C3%BC"
    both.send("PUT", f"/connectors/{name}/config", sink | {"value.converter": "JsonConverter"}, view=without_tasks)
    both.await_states(name, "RUNNING", "FAILED")
    both.send("GET", f"/connectors/{name}/status")
    both.send("POST", f"/connectors/{name}/restart?includeTasks=true&onlyFailed=true")
    both.send("DELETE", f"/connectors/{name}")


def test_plugins(both):
    def kafkas_own(listed):
        packages = tuple(f"org.apache.kafka.connect.{name}." for name in ("file", "transforms"))
        return sorted((each["class"], each["type"]) for each in listed if each["class"].startswith(packages))

    for query in ("", "/", "?connectorsOnly=False"):
        both.send("GET", f"/connector-plugins{query}", view=kafkas_own)
    both.send("GET", "/connector-plugins", view=shape)
    both.send("GET", "/connector-plugins/Nothing/config")
    for plugin in (SINK, "FileStreamSourceConnector", "FileStreamSource", "JsonConverter", "RegexRouter"):
        both.send("GET", f"/connector-plugins/{plugin}/config", view=lambda keys: set(keys[0]) - {"order"})


def test_transforms_have_kafkas_options_and_defaults(workers):
    def options(worker, plugin):
        keys = worker.call("GET", f"/connector-plugins/{plugin}/config")
        return {(key["name"], key["default_value"] or None) for key in keys}

    graft, connect, _ = workers
    listed = connect.call("GET", "/connector-plugins?connectorsOnly=false")
    plugins = [each["class"] for each in listed if each["type"] in ("transformation", "predicate")]
    assert len(plugins) == 29
    for plugin in plugins:
        # Graft keeps a null unless it is told otherwise.
        expected = {
            (name, "false" if name == "replace.null.with.default" else default)
            for name, default in options(connect, plugin)
        }
        assert expected <= options(graft, plugin), plugin


def test_validation(both, source):
    def errors(validation):
        keys = sorted(each["value"]["name"] for each in validation["configs"] if each["value"]["errors"])
        return validation["name"], validation["error_count"] > 0, keys

    config = source | {"name": "a"}
    for plugin, change in (
        (SOURCE, {}),
        ("FileStreamSource", {"connector.class": "FileStreamSourceConnector"}),
        ("FileStreamSourceConnector", {"tasks.max": "x", "errors.tolerance": "some", "batch.size": "many"}),
        (SOURCE, {"transforms": "a", "transforms.a.type": "org.apache.kafka.connect.transforms.HoistField$Key"}),
        (SOURCE, {"tasks.max": None}),
        (SINK, {}),
    ):
        both.send("PUT", f"/connector-plugins/{plugin}/config/validate", config | change, view=errors)
    path = f"/connector-plugins/{SOURCE}/config/validate"
    both.send("PUT", path, {"connector.class": SOURCE, "file": source["file"]}, view=errors)
    both.send("PUT", path, config | {"tasks.max": "0"}, view=shape_without("order"))


def test_loggers(both):
    for path in ("/admin/loggers", "/admin/loggers/"):
        both.send("GET", path, view=lambda loggers: sorted(loggers.get("root", ())))
    both.send("GET", "/admin/loggers/root", view=sorted)
    both.send("GET", "/admin/loggers/a.b")
    for body in ({"level": "DEBUG"}, {"level": "warn"}, {}, {"level": None}):
        both.send("PUT", "/admin/loggers/a.b", body)
    both.send("PUT", "/admin/loggers/a.b", {"level": "LOUD"}, view=shape)
    both.send("PUT", "/admin/loggers/a.b?scope=other", {"level": "ERROR"})
    both.send("PUT", "/admin/loggers/a.b?scope=cluster", {"level": "INFO"})
    both.send("GET", "/admin/loggers/a.b")


def test_kafka_connect_py_drives_a_connectors_life(kafka, start_worker, tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    worker = start_worker({"plugins.file.root": tmp_path})
    client, name = KafkaConnect(worker.url), kafka.create_topic()
    config = {"connector.class": SINK, "file": f"{name}.txt", "topics": name} | TEXT
    kafka.produce(name, PLANTS)

    def lines():
        return (tmp_path / f"{name}.txt").read_text().split()

    assert client.get_cluster_info()["version"].startswith("4.")
    assert SINK in [each["class"] for each in client.list_connector_plugins()]
    assert client.validate_connector_config(SINK, config | {"name": name})["error_count"] == 0
    assert client.create_connector({"name": name, "config": config})["type"] == "sink"
    worker.await_caught_up(kafka, name, name)
    assert lines() == PLANTS
    assert client.list_connectors(state="running") == [name]
    assert client.get_connector(name)["config"] == client.get_connector_config(name) == config | {"name": name}
    assert [task["id"] for task in client.list_connector_tasks(name)] == [{"connector": name, "task": 0}]
    assert client.list_connector_topics(name) == {name: {"topics": [name]}}

    client.pause_connector(name)
    eventually(lambda: client.get_connector_task_status(name, 0)["state"] == "PAUSED")
    client.reset_connector_topics(name)
    assert client.list_connector_topics(name) == {name: {"topics": []}}
    client.stop_all_connectors(state="paused")
    eventually(lambda: client.get_connector_status(name)["tasks"] == [])
    kafka.produce(name, ["oak"])
    hoist = {"transforms": "wrap", "transforms.wrap.type": "HoistField$Value", "transforms.wrap.field": "plant"}
    assert client.update_connector(name, config | hoist)["config"]["transforms"] == "wrap"
    client.resume_connector(name)
    worker.await_caught_up(kafka, name, name)
    assert lines() == [*PLANTS, "Struct{plant=oak}"]

    assert client.restart_connector(name) is None
    assert client.restart_connector(name, include_tasks=True)["tasks"][0]["state"] == "RESTARTING"
    client.restart_connector_task(name, 0)
    worker.await_state(name, "RUNNING")
    client.delete_connector(name)
    assert client.list_connectors() == []
    with pytest.raises(HTTPError):
        client.restart_connector(name)
