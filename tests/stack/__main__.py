"""`./dev up` and `./dev down`: servers that stay between test runs."""

import shutil
import sys

from stack.neo4j_server import PASSWORD, USERNAME
from stack.paths import KEPT_SERVERS
from stack.process import Server
from stack.servers import create_servers


def down() -> None:
    for description in KEPT_SERVERS.glob("*/server.json"):
        Server(description.parent).kill()
    shutil.rmtree(KEPT_SERVERS, ignore_errors=True)


def up() -> None:
    down()
    kafka, neo4j = create_servers(KEPT_SERVERS)
    for wait in [server.launch(outlive_parent=True) for server in (kafka, neo4j)]:
        wait()
    print(f"Kafka  {kafka.address}\nNeo4j  {neo4j.uri}  (user {USERNAME}, password {PASSWORD})")


{"up": up, "down": down}[sys.argv[1]]()
