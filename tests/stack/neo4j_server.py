"""A real Neo4j Community server."""

import os
import shutil
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Self
from zipfile import ZipFile

from stack.java import QUICK_START, fetch_jars, java_command, run_tool
from stack.process import HOST, Server, free_port, write_properties

USERNAME = "neo4j"
PASSWORD = "changeme"
DEFAULT_VERSION = "5.26.30"

_OPENS = tuple(
    f"--add-opens=java.base/{name}=ALL-UNNAMED" for name in ("java.nio", "java.io", "sun.nio.ch", "java.lang")
)
_NAMES_IN_4 = {
    "server.bolt.": "dbms.connector.bolt.",
    "server.http.": "dbms.connector.http.",
    "server.memory.": "dbms.memory.",
    "db.tx_log.": "dbms.tx_log.",
    "db.memory.transaction.max": "dbms.memory.transaction.max_size",
}


def _name_in_4(key: str) -> str:
    return next((key.replace(new, old, 1) for new, old in _NAMES_IN_4.items() if key.startswith(new)), key)


def _main_class(jars: Path, version: str) -> str:
    """Releases name it differently, and each says how."""
    with ZipFile(jars / f"org.neo4j.neo4j-{version}.jar") as jar:
        return jar.read("META-INF/services/org.neo4j.server.startup.EntryPoint").decode().split()[-1]


class Neo4jServer(Server):
    @classmethod
    def create(
        cls,
        folder: Path,
        settings: Mapping[str, object] | None = None,
        version: str | None = None,
        jvm_flags: tuple[str, ...] = QUICK_START,
        plugins: Sequence[Path] = (),
    ) -> Self:
        """Sets up a server. Settings have their Neo4j 5 names; Bolt, HTTP and memory ones are translated for 4.4."""
        version = version or os.environ.get("GRAFT_NEO4J_VERSION") or DEFAULT_VERSION
        is_4 = version.startswith("4.")
        jars = fetch_jars(f"org.neo4j:neo4j:{version}")
        folder, port = folder.resolve(), free_port()
        config = {
            "server.bolt.enabled": "true",
            "server.bolt.listen_address": f"{HOST}:{port}",
            "server.bolt.advertised_address": f"{HOST}:{port}",
            "server.http.enabled": "false",
            "server.memory.pagecache.size": "128m",
            "db.tx_log.preallocate": "false",
            "dbms.usage_report.enabled": "false",
            "dbms.fleet_manager.enabled": "false",
            "server.fleet_discovery.enabled": "false",
            # Each release knows only some of the switches above, which keep it from talking to other hosts.
            "server.config.strict_validation.enabled": "false",
            # Tests of wrong passwords must not lock the others out.
            "dbms.security.auth_max_failed_attempts": 0,
            **(settings or {}),
        }
        conf = folder / "conf"
        write_properties(conf / "neo4j.conf", {_name_in_4(key) if is_4 else key: config[key] for key in config})
        set_password = ["set-initial-password", PASSWORD] if is_4 else ["dbms", "set-initial-password", PASSWORD]
        run_tool(
            java_command(jars, QUICK_START, "org.neo4j.cli.AdminTool", *set_password),
            folder,
            {"NEO4J_HOME": str(folder), "NEO4J_CONF": str(conf)},
        )
        main = (_main_class(jars, version), f"--home-dir={folder}", f"--config-dir={conf}")
        # Neo4j's own start script puts this folder on the class path too.
        (folder / "plugins").mkdir()
        for jar in plugins:
            shutil.copy(jar, folder / "plugins")
        return cls.describe(folder, java_command(jars, jvm_flags + _OPENS, *main, plugins=folder / "plugins"), port)

    def launch(self, outlive_parent: bool = False) -> Callable[[], None]:
        (self.folder / "logs").mkdir(exist_ok=True)
        (self.folder / "logs/neo4j.log").write_text("")
        return super().launch(outlive_parent)

    def is_ready(self, new_log: str) -> bool:
        # 4.4 says so on standard output, later releases in their own file.
        return "Started." in new_log + (self.folder / "logs/neo4j.log").read_text()

    @property
    def uri(self) -> str:
        return f"bolt://{HOST}:{self.port}"
