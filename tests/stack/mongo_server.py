"""A real MongoDB replica set of one member."""

import fcntl
import secrets
import sys
from collections.abc import Sequence
from pathlib import Path
from subprocess import check_output
from typing import Any, Self

from pymongo import MongoClient

from stack.java import run_tool
from stack.paths import CACHE, ROOT
from stack.process import HOST, Server, free_port
from stack.waiting import eventually

VERSION = "8.3.7"
USERNAME = "graft"
PASSWORD = "p@ss/word of a test"


def install_mongod() -> Path:
    """In a prefix of its own, so that its libraries do not constrain the toolchain's."""
    prefix = CACHE / f"mongodb-{VERSION}"
    with (CACHE / "mongodb.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (prefix / ".installed").exists():
            print(f"Installing MongoDB into {prefix}", file=sys.stderr)
            installer = check_output([ROOT / "dev", "installer"], text=True).strip()
            channel = ["--override-channels", "--channel", "conda-forge"]
            run_tool([installer, "create", "--yes", "--prefix", str(prefix), *channel, f"mongodb={VERSION}"], CACHE)
            (prefix / ".installed").touch()
    return prefix / "bin/mongod"


class MongoServer(Server):
    @classmethod
    def create(cls, folder: Path, flags: Sequence[str] = ()) -> Self:
        """Sets up a member that asks for a login. `initiate` makes a replica set of it."""
        folder, port = folder.resolve(), free_port()
        (folder / "data").mkdir(parents=True)
        (folder / "key").write_text(secrets.token_hex())
        (folder / "key").chmod(0o600)
        command = [install_mongod(), "--replSet=rs", "--dbpath=data", "--keyFile=key", "--nounixsocket", "--quiet"]
        small = ["--wiredTigerCacheSizeGB=0.5", "--setParameter=diagnosticDataCollectionEnabled=false"]
        return cls.describe(folder, [*command, f"--bind_ip={HOST}", f"--port={port}", *small, *flags], port)

    @property
    def uri(self) -> str:
        return f"mongodb://{HOST}:{self.port}/?replicaSet=rs"

    def initiate(self) -> MongoClient[dict[str, Any]]:
        """Returns a client that is logged in."""
        with MongoClient[dict[str, Any]](HOST, self.port, directConnection=True) as first:
            first.admin.command(
                "replSetInitiate", {"_id": "rs", "members": [{"_id": 0, "host": f"{HOST}:{self.port}"}]}
            )
            eventually(lambda: first.admin.command("hello")["isWritablePrimary"])
            first.admin.command("createUser", USERNAME, pwd=PASSWORD, roles=["root"])
        return self.client()

    def client(self) -> MongoClient[dict[str, Any]]:
        return MongoClient(self.uri, username=USERNAME, password=PASSWORD, uuidRepresentation="standard")

    def source(self) -> dict[str, str]:
        """The keys of a connector that reads this server."""
        login = {"source.uri": self.uri, "source.username": USERNAME, "source.password": PASSWORD}
        return {"connector.class": "GraftSource", "source": "mongodb"} | login
