"""The fixtures of the end-to-end tests. See docs/development.md."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import pytest

from stack import waiting
from stack.cdc_stand_in import STAND_IN_SETTINGS, build_cdc_stand_in
from stack.gremlin_client import Gremlin
from stack.gremlin_server import GremlinServer
from stack.kafka_client import Kafka
from stack.kafka_server import KafkaServer
from stack.key_stores import make_key_stores
from stack.neo4j_client import Neo4j
from stack.neo4j_server import Neo4jServer
from stack.paths import EXTENSION, KEPT_SERVERS
from stack.recode import Recoder
from stack.registry_stand_in import RegistryStandIn
from stack.worker import Worker


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption(
        "--neo4j-version", default=os.environ.get("GRAFT_NEO4J_VERSION"), help="start this Neo4j, such as 4.4.48"
    )


@contextmanager
def _kept_or_new[S: (KafkaServer, Neo4jServer, GremlinServer)](
    kind: type[S], kept: Path | None, create: Callable[[], S]
) -> Iterator[S]:
    if kept and (kept / "server.json").exists() and (server := kind(kept)).is_running:
        yield server
    else:
        with create() as server:
            yield server


@pytest.fixture(scope="session")
def kafka(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Kafka]:
    folder = tmp_path_factory.mktemp("kafka")
    with _kept_or_new(KafkaServer, KEPT_SERVERS / "kafka", lambda: KafkaServer.create(folder)) as server:
        yield Kafka(server)


@pytest.fixture(scope="session")
def shared_neo4j(tmp_path_factory: pytest.TempPathFactory, pytestconfig: pytest.Config) -> Iterator[Neo4j]:
    folder, version = tmp_path_factory.mktemp("neo4j"), pytestconfig.getoption("neo4j_version")
    kept = None if version else KEPT_SERVERS / "neo4j"
    with _kept_or_new(Neo4jServer, kept, lambda: Neo4jServer.create(folder, version=version)) as server:
        client = Neo4j(server)
        with client.driver:
            yield client


@pytest.fixture
def neo4j(shared_neo4j: Neo4j) -> Iterator[Neo4j]:
    """The shared server, empty. A test may kill it."""
    shared_neo4j.wipe()
    yield shared_neo4j
    shared_neo4j.server.start()


@pytest.fixture(scope="session")
def extended_neo4j(tmp_path_factory: pytest.TempPathFactory, pytestconfig: pytest.Config) -> Iterator[Neo4j]:
    folder, version = tmp_path_factory.mktemp("neo4j"), pytestconfig.getoption("neo4j_version")
    plugins = [EXTENSION, build_cdc_stand_in(folder)]
    with Neo4jServer.create(folder, STAND_IN_SETTINGS, version, plugins=plugins) as server:
        client = Neo4j(server)
        with client.driver:
            yield client


@pytest.fixture
def source(extended_neo4j: Neo4j) -> Neo4j:
    """A second server, empty, with Graft's extension and the stand-in for db.cdc. A test may kill it."""
    extended_neo4j.server.start()
    extended_neo4j.unregister_readers()
    extended_neo4j.wipe()
    return extended_neo4j


@pytest.fixture(scope="module")
def start_neo4j(
    tmp_path_factory: pytest.TempPathFactory, pytestconfig: pytest.Config
) -> Iterator[Callable[..., Neo4j]]:
    """Starts a Neo4j with settings or plugins of its own, which lasts to the end of the test file."""
    with ExitStack() as cleanup:

        def start(
            settings: Mapping[str, object] | None = None, version: str | None = None, plugins: Sequence[Path] = ()
        ) -> Neo4j:
            version = version or pytestconfig.getoption("neo4j_version")
            server = Neo4jServer.create(tmp_path_factory.mktemp("neo4j"), settings, version, plugins=plugins)
            client = Neo4j(cleanup.enter_context(server))
            cleanup.enter_context(client.driver)
            return client

        yield start


@pytest.fixture(scope="session")
def shared_gremlin(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Gremlin]:
    folder = tmp_path_factory.mktemp("gremlin")
    with (
        _kept_or_new(GremlinServer, KEPT_SERVERS / "gremlin", lambda: GremlinServer.create(folder)) as server,
        closing(Gremlin(server)) as client,
    ):
        yield client


@pytest.fixture
def gremlin(shared_gremlin: Gremlin) -> Iterator[Gremlin]:
    """The shared Gremlin Server, empty. A test may kill it."""
    shared_gremlin.wipe()
    yield shared_gremlin
    shared_gremlin.start()


@pytest.fixture
def start_worker(kafka: Kafka, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Callable[..., Worker]]:
    """Starts a worker that lasts to the end of the test. A failed test shows its log."""
    with ExitStack() as cleanup:

        def start(
            settings: Mapping[str, object] | None = None,
            connector_files: Sequence[Path] = (),
            env: Mapping[str, str] | None = None,
        ) -> Worker:
            worker = Worker.create(tmp_path_factory.mktemp("worker"), kafka.address, settings, connector_files, env)
            cleanup.callback(lambda: print(worker.log[-8000:]))
            return cleanup.enter_context(worker)

        yield start


@pytest.fixture
def worker(start_worker: Callable[..., Worker]) -> Worker:
    return start_worker()


@pytest.fixture(scope="session")
def key_stores(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return make_key_stores(tmp_path_factory.mktemp("stores"))


@pytest.fixture(scope="session")
def eventually() -> Callable[..., object]:
    return waiting.eventually


@pytest.fixture
def registry() -> Iterator[RegistryStandIn]:
    with RegistryStandIn() as stand_in:
        yield stand_in


@pytest.fixture(scope="session")
def recode() -> Iterator[Recoder]:
    with Recoder() as recoder:
        yield recoder
