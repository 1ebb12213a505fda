"""The archive and `cmake --install`, used as a user would on another machine."""

import re
import shlex
import shutil
import socket
import ssl
import subprocess
import tarfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

from stack.certificates import issue_certificate
from stack.paths import CACHE, GRAFT, ROOT
from stack.process import HOST, environment, free_port, write_properties
from stack.worker import Worker, worker_settings

BUILD = GRAFT.parents[1]
C_LIBRARY = re.compile(r"(ld-linux|lib(c|dl|m|nss_\w+|pthread|resolv|rt|util)\.so)")


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("package")
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder / "made")
    [archive] = (folder / "made").glob("graft-*.tar.gz")
    with tarfile.open(archive) as opened:
        opened.extractall(folder, filter="data")
    shutil.rmtree(folder / "made")
    [tree] = folder.iterdir()
    return tree.rename(folder / "another place")


def isolated_worker(unpacked, folder, settings, system_authorities=None):
    """Runs where the toolchain and the build are empty folders. Its one variable keeps AWS's code off the network."""
    folder.mkdir()
    mounts = [["mount", "-t", "tmpfs", "none", str(hidden)] for hidden in (CACHE, BUILD)]
    if system_authorities:
        mounts.append(["mount", "--bind", str(system_authorities), "/etc/ssl/certs"])
    script = " && ".join(map(shlex.join, mounts)) + ' && exec env -i AWS_EC2_METADATA_DISABLED=true "$@"'
    port = free_port()
    file = write_properties(folder / "worker.properties", worker_settings("", port) | settings)
    namespace = [
        "env",
        "PATH=/usr/bin:/bin",
        "unshare",
        "--user",
        "--map-root-user",
        "--mount",
        "sh",
        "-c",
        script,
        "sh",
    ]
    return Worker.describe(folder, [*namespace, unpacked / "bin/graft", "run", file], port)


def test_the_main_job_runs_from_the_archive_alone(unpacked, kafka, neo4j, tmp_path):
    topic = kafka.create_topic()
    kafka.produce(topic, [{"id": 1}, {"id": 2}])
    with isolated_worker(unpacked, tmp_path / "worker", {"bootstrap.servers": kafka.address}) as worker:
        name = worker.create_connector(
            neo4j.connection() | {"topics": topic, "sink.template": "MERGE (:User {id: event.id})"}
        )
        worker.await_caught_up(kafka, name, topic)
        assert neo4j.graph() == ["(:User {id: 1})", "(:User {id: 2})"]

        assert not list(Path(f"/proc/{worker.process.pid}/root{CACHE}").iterdir())
        mapped = {Path(each.path) for each in worker.process.memory_maps() if ".so" in each.path}
        assert {
            file for file in mapped if not file.is_relative_to(unpacked) and not C_LIBRARY.match(file.name)
        } == set()
        assert {file.name for file in (BUILD / "lib/graft/plugins").iterdir()} < {file.name for file in mapped}
        assert worker.stop() == 0


def hears_a_request(listener, folder):
    """Whether the next client goes on after it has seen the certificate."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "public.crt", folder / "private.key")
    listener.settimeout(60)
    connection, _ = listener.accept()
    connection.settimeout(60)
    with connection, suppress(ssl.SSLError, ConnectionError), context.wrap_socket(connection, server_side=True) as tls:
        return bool(tls.recv(1))
    return False


def tls_clients(address, topic):
    """For each TLS library in the process, a connector that makes it connect to the address."""
    sink = {"connector.class": "GraftSink", "topics": topic, "sink": "neo4j", "sink.template": "RETURN 1"}
    plain = sink | {"sink.endpoint": f"bolt://{HOST}:{free_port()}"}
    return {
        "OpenSSL": sink | {"sink.endpoint": f"bolt+s://{address}"},
        "librdkafka": plain
        | {"consumer.override.bootstrap.servers": address, "consumer.override.security.protocol": "SSL"},
        "libcurl": {
            "connector.class": "GraftSink",
            "topics": topic,
            "sink": "file",
            "sink.file": "records",
            "value.converter": "io.confluent.connect.avro.AvroConverter",
            "value.converter.schema.registry.url": f"https://{address}",
        },
        "libmongoc": {
            "connector.class": "GraftSource",
            "source": "mongodb",
            "source.uri": f"mongodb://{address}/?tls=true",
        },
    }


@pytest.mark.parametrize("is_trusted", [True, False])
def test_every_tls_client_trusts_the_systems_authorities_and_no_other(unpacked, kafka, tmp_path, is_trusted):
    authority = issue_certificate(tmp_path / "server") if is_trusted else issue_certificate(tmp_path / "other")
    if not is_trusted:
        issue_certificate(tmp_path / "server")
    (tmp_path / "system").mkdir()
    shutil.copy(authority, tmp_path / "system/ca-certificates.crt")
    topic = kafka.create_topic()
    kafka.produce(topic, [b"\0\0\0\0\1\2"])

    heard = {}
    with isolated_worker(
        unpacked,
        tmp_path / "worker",
        {"bootstrap.servers": kafka.address, "plugins.file.root": tmp_path},
        tmp_path / "system",
    ) as worker:
        for library in tls_clients("", topic):
            with socket.create_server((HOST, 0)) as listener:
                worker.create_connector(tls_clients(f"{HOST}:{listener.getsockname()[1]}", topic)[library])
                heard[library] = hears_a_request(listener, tmp_path / "server")
    assert heard == dict.fromkeys(heard, is_trusted)


def test_the_archive_has_the_extension_and_a_licence_for_every_library(unpacked):
    assert (unpacked / "share/graft/graft-neo4j.jar").read_bytes() == (
        BUILD / "share/graft/graft-neo4j.jar"
    ).read_bytes()
    licences = unpacked / "share/doc/graft/licences"
    rows = [line.split("|") for line in (licences / "README.md").read_text().splitlines() if ".so" in line]
    package_of = {file.strip(): row[1].strip() for row in rows for file in row[4].split(",")}
    libraries = {file.name for file in (unpacked / "lib/graft").glob("*.so*")}
    assert {"librdkafka.so.1", "libstdc++.so.6"} < libraries
    for library in libraries:
        assert any(text.stat().st_size for text in (licences / package_of[library]).iterdir())
    assert "The Cytoscape Consortium" in (licences / "cytoscape/LICENSE").read_text()


def test_cmake_installs_a_tree_that_runs(tmp_path):
    run("cmake", "--install", BUILD, "--prefix", "/opt/graft", env=environment() | {"DESTDIR": str(tmp_path)})
    program = tmp_path / "opt/graft/bin/graft"
    assert str(CACHE) not in run("ldd", program, *(tmp_path / "opt/graft/lib/graft/plugins").iterdir())
    assert run(program, "--version") == run(GRAFT, "--version")


def guide_blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs/plugins.md").read_text(), re.DOTALL)


def test_the_guide_leads_to_a_sink_that_works(unpacked, kafka, start_worker, tmp_path):
    user = environment() | {"PATH": f"{unpacked / 'bin'}:{environment()['PATH']}"}
    make, check, describe = guide_blocks("sh")[:3]
    report = run("bash", "-ec", make + check + describe, cwd=tmp_path, env=user)
    assert re.search(r"sink csv +replay +passed", report)
    assert guide_blocks("cpp")[0] == (tmp_path / "csv/plugin.cpp").read_text()

    topic = kafka.create_topic()
    kafka.produce(topic, [{"id": 1, "name": 'Ada "A" L'}, {"id": 2}])
    connector = tmp_path / f"{topic}.properties"
    written = (tmp_path / "users.properties").read_text()
    connector.write_text(written.replace("topics=users", f"topics={topic}").replace("path=", f"path={tmp_path}/"))
    start_worker({"plugin.path": tmp_path / "csv/build"}, [connector]).await_caught_up(kafka, topic, topic)
    assert (tmp_path / "users.csv").read_text() == '1,"Ada ""A"" L"\n2,\n'


def test_every_other_kind_of_new_project_builds_and_conforms(unpacked, tmp_path):
    def build_and_check(kind):
        graft, name = unpacked / "bin/graft", f"my-{kind}"
        run(graft, "plugin", "new", name, "--kind", kind, cwd=tmp_path)
        run("cmake", "-G", "Ninja", "-S", name, "-B", f"{name}/build", f"-DGraft_ROOT={unpacked}", cwd=tmp_path)
        run("cmake", "--build", f"{name}/build", cwd=tmp_path)
        assert "0 skipped, 0 failed" in run(graft, "plugin", "check", f"{name}/build/{name}.so", cwd=tmp_path)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(build_and_check, ["source", "transform", "predicate", "decoder", "converter"]))


@pytest.mark.parametrize(
    ("name", "words"), [("taken", "exists already"), ("../up", "is no name"), ('a"b', "is no name")]
)
def test_a_new_project_overwrites_nothing(tmp_path, name, words):
    (tmp_path / "taken").mkdir()
    done = subprocess.run([GRAFT, "plugin", "new", name], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 2
    assert words in done.stderr
    assert list(tmp_path.rglob("*")) == [tmp_path / "taken"]
