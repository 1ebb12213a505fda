"""The commands against a worker."""

import json
import os
import pty
import subprocess

import pytest

from stack.command_line import CommandLine
from stack.kafka_client import Record, unique_name
from stack.key_stores import https_settings
from stack.paths import GRAFT
from stack.process import free_port
from stack.worker import group_settings


@pytest.fixture
def worker(start_worker, tmp_path):
    return start_worker({"plugins.file.root": tmp_path})


@pytest.fixture
def graft(worker):
    return CommandLine(worker.url)


def file_sink(topic):
    return {"connector.class": "GraftSink", "topics": topic, "sink": "file", "sink.file": "out", "sink.format": "json"}


def test_apply_shows_what_changes_and_hides_secrets(graft, worker, tmp_path):
    file = tmp_path / "plants.yaml"
    text = "connector.class: GraftSink\ntopics: absent\nsink: file\nsink.file: out\n"
    file.write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    assert graft("apply", "--dry-run", file).startswith("plants: would be created\n  + connector.class = GraftSink\n")
    assert worker.call("GET", "/connectors") == []
    assert graft("apply", file).startswith("plants: created\n")
    assert graft("apply", file) == "plants: unchanged\n"

    file.write_text(text.replace("file: out", "file: other") + "consumer.override.ssl.key.password: hunter2\n")
    assert graft("apply", file).splitlines() == [
        "plants: updated",
        "  + consumer.override.ssl.key.password = [hidden]",
        "  - sink.file = out",
        "  + sink.file = other",
    ]
    assert worker.call("GET", "/connectors/plants/config")["sink.file"] == "other"
    # The right password and a wrong one get the same answer.
    right = graft("apply", "--dry-run", file)
    file.write_text(file.read_text().replace("hunter2", "guess"))
    assert graft("apply", "--dry-run", file) == right
    assert "? consumer.override.ssl.key.password = [hidden]" in right

    good, bad = tmp_path / "good.json", tmp_path / "bad.properties"
    good.write_text(json.dumps({"name": "good", "initial_state": "stopped", "config": file_sink("absent")}))
    bad.write_text(text.replace(": ", "=") + "tasks.max=many\nsink.pasword=hunter2\n")
    refusal = graft("apply", good, bad, code=1)
    assert f"{bad}:5:1: " in refusal
    assert "hunter2" not in refusal + graft("apply", "--json", bad, code=1)
    assert worker.call("GET", "/connectors") == ["plants"]
    assert graft.json("apply", good)[0]["result"] == "created"
    assert worker.call("GET", "/connectors/good/status")["connector"]["state"] == "STOPPED"
    assert "both hold the connector good" in graft("apply", good, good, code=2)


def test_a_connectors_whole_life(graft, worker, kafka, tmp_path, eventually):
    topic = kafka.create_topic()
    kafka.produce(topic, [1, 2, 3])
    name = worker.create_connector(file_sink(topic), unique_name("a/b %41 ?#é"))
    worker.await_caught_up(kafka, name, topic)
    eventually(lambda: graft("list").splitlines()[1].removeprefix(name).split() == ["sink", "RUNNING", "1/1", "0"])
    assert ["sink", "file", "3", "3", "0", "0"] in [line.split()[:6] for line in graft("status", name).splitlines()]
    assert graft("__complete", "status", "a/") == name + "\n"

    assert "not found" in graft("pause", name, "absent", code=5)
    assert worker.tasks(name)[0]["state"] == "RUNNING"
    assert graft.json("pause", name) == [{"name": name, "result": "paused"}]
    assert worker.tasks(name)[0]["state"] == "PAUSED"
    kafka.produce(topic, [4])
    eventually(lambda: worker.tasks(name)[0]["lag"] == 1)
    assert graft.json("top") == [[{"name": name, "state": "PAUSED", "rate": 0, "lag": 1, "bad_records": 0}]]

    rewind = ("offsets", "set", name, "--topic", topic, "--partition", 0, "--offset", 2)
    assert "must be stopped" in graft(*rewind, code=1)
    graft("stop", name)
    assert graft("offsets", "show", name).splitlines()[1].split() == [topic, "0", "3"]
    graft(*rewind)
    saved = tmp_path / "offsets.json"
    saved.write_text(graft("offsets", "show", name, "--json"))
    graft("offsets", "reset", name)
    assert graft("offsets", "show", name) == "It has no offsets.\n"
    graft("offsets", "set", name, "--file", saved)
    graft("resume", name)
    worker.await_caught_up(kafka, name, topic)
    assert (tmp_path / "out").read_text().split() == ["1", "2", "3", "3", "4"]

    kafka.produce(topic, [b"{oops"])
    worker.await_state(name, "FAILED")
    assert "offset 4 was refused by the value converter" in graft("status", name, code=1)
    assert "Unknown task" in graft("restart", name, "--task", 7, code=5)
    graft("restart", name, "--only-failed")
    eventually(lambda: worker.log.count("The task failed") == 2)
    graft("delete", name)
    assert graft.json("list") == [{}]


def test_tap_follows_records_through_the_stages(graft, worker, kafka, neo4j):
    topic = kafka.create_topic()
    name = worker.create_connector(
        neo4j.connection()
        | {"topics": topic, "decoder": "pattern", "decoder.pattern": "(:Plant{!id})", "errors.tolerance": "all"}
        | {"transforms": "mask", "transforms.mask.type": "MaskField$Value", "transforms.mask.fields": "owner"}
    )
    assert "It has raw, converted, transform.mask, changes, error." in graft("tap", name, "--stage", "mask", code=1)
    every = graft.start("tap", name, "--json", "--limit", 6, "--seconds", 60)
    raw = graft.start("tap", name, "--stage", "RAW", "--limit", 3, "--seconds", 60)
    assert ["is open" in tap.stderr.readline() for tap in (every, raw)] == [True, True]
    kafka.produce(topic, [Record({"id": 1, "owner": "Ann"}, key="k", headers={"by": "x"}), b"\x1b[2J\xff"])

    samples = [json.loads(line) for line in every.communicate()[0].splitlines()]
    assert [(each["stage"], each["offset"], each.get("value")) for each in samples] == [
        ("raw", 0, '{"id":1,"owner":"Ann"}'),
        ("converted", 0, '{"id": 1, "owner": "Ann"}'),
        ("transform.mask", 0, '{"id": 1, "owner": ""}'),
        ("changes", 0, None),
        ("raw", 1, r"\x1b[2J\xff"),
        ("error", 1, None),
    ]
    assert samples[3]["changes"] == ['merge (:Plant {"id": 1}) set {"owner": ""}']
    assert samples[5]["refused_by"].startswith("value_converter")
    text = raw.communicate()[0]
    assert text.startswith(f"raw  {topic}, partition 0, offset 0\n  key     k\n")
    assert "\x1b" not in text


def test_tap_names_the_worker_that_has_the_task(start_worker, kafka, tmp_path, eventually):
    settings = group_settings(replicas=1) | {"plugins.file.root": tmp_path}
    workers = [start_worker(settings) for _ in range(2)]
    name = workers[0].create_connector(file_sink(kafka.create_topic()))

    def only_the_other_points_to_it():
        host = workers[0].tasks(name)[0]["worker_id"]
        for each in workers:
            has_it = each.url.endswith(host)
            notices = [] if has_it else [f"Task 0 runs on the worker {host}. Ask that worker for its records."]
            assert each.call("GET", f"/connectors/{name}/tap")["notices"] == notices
            assert ("graft_task_state" in each.request("GET", "/metrics").text) == has_it
        return True

    eventually(only_the_other_points_to_it)


def test_credentials_and_a_private_authority(start_worker, key_stores, tmp_path):
    worker = start_worker(
        {
            "listeners": "https://127.0.0.1:{port}",
            **https_settings(key_stores),
            "listeners.https.ssl.client.auth": "required",
            "rest.auth.username": "ann",
            "rest.auth.password": "pä:ss",
            "rest.auth.token": "ticket",
            "rest.mask.secrets": "false",
            "plugins.file.root": tmp_path,
        }
    )
    graft = CommandLine(f"https://127.0.0.1:{worker.port}")
    graft.env["GRAFT_CERT_FILE"] = str(key_stores / "plain.pem")
    assert "--ca-file" in graft("list", code=3)
    assert "GRAFT_TOKEN" in graft("list", "--ca-file", key_stores / "authority.pem", code=4)
    graft.env["GRAFT_CA_FILE"] = str(key_stores / "authority.pem")
    graft("list", env={"GRAFT_USER": "ann", "GRAFT_PASSWORD": "wrong"}, code=4)
    (tmp_path / "password").write_bytes("\ufeffpä:ss\r\n".encode())
    graft("list", "--user", "ann", "--password-file", tmp_path / "password", env={"GRAFT_TOKEN": "stale"})

    # This worker returns secrets, so they can be compared; a diff hides them all the same.
    graft.env["GRAFT_TOKEN"] = "ticket"
    file = tmp_path / "plants.json"
    file.write_text(json.dumps(file_sink("absent") | {"a.password": "hunter2"}))
    assert "+ a.password = [hidden]" in graft("apply", file)
    assert graft("apply", file).startswith("plants: unchanged\n")


def test_colour_and_a_live_top_need_a_terminal(graft, worker):
    worker.create_connector(file_sink("absent"), "plants")

    def on_terminal(*words, env=None):
        screen, terminal = pty.openpty()
        with graft.start(*words, env=env, stdout=terminal) as process, open(screen, "rb", buffering=0) as reader:
            os.close(terminal)
            shown = b""
            while b"plants" not in shown:
                shown += reader.read(4096)
            process.kill()
        return shown

    assert "\x1b" not in graft("list") + graft("top")
    assert b"\x1b[1mNAME" in on_terminal("list")
    assert b"\x1b" not in on_terminal("list", env={"NO_COLOR": "1"})
    assert on_terminal("top").startswith(b"\x1b[H")


def test_help_completion_and_wrong_usage():
    graft = CommandLine(f"http://ann:hunter2@127.0.0.1:{free_port()}")
    unreachable = graft("list", code=3)
    assert "Cannot reach the worker at http://127.0.0.1:" in unreachable
    assert "hunter2" not in unreachable
    assert 'Did you mean "status"?' in graft("stauts", code=2)
    assert "whole number" in graft("top", "--interval", "soon", code=2)
    assert "must be like" in graft("list", "--url", "file:///plants", code=2)

    for command in graft("__complete", "").split():
        assert "Example" in graft(command, "--help"), command
    typed = 'COMP_WORDS=(graft dlq replay x --pa); COMP_CWORD=4; _graft; echo "${COMPREPLY[@]}"'
    script = graft("completion", "bash") + typed
    path = {"PATH": f"{GRAFT.parent}:{os.environ['PATH']}"}
    assert subprocess.check_output(["bash", "-c", script], env=path, text=True) == "--password-file\n"
