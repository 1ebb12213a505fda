"""Procedures that stand in for the change data capture of Neo4j Enterprise, in a real Community server."""

from pathlib import Path
from zipfile import ZipFile

from stack.java import fetch_jars, run_tool
from stack.neo4j_server import DEFAULT_VERSION

# By default a plugin may not define procedures under `db`.
STAND_IN_SETTINGS = {"internal.dbms.reserved_procedure_namespaces": "tx.*"}


def build_cdc_stand_in(folder: Path) -> Path:
    """Returns the jar."""
    jars, source = fetch_jars(f"org.neo4j:neo4j:{DEFAULT_VERSION}"), Path(__file__).with_name("CdcStandIn.java")
    flags = ["-J-XX:TieredStopAtLevel=1", "-proc:none", "--release", "17"]
    run_tool(["javac", *flags, "-cp", f"{jars}/*", "-d", ".", str(source)], folder)
    with ZipFile(folder / "cdc-stand-in.jar", "w") as jar:
        for compiled in folder.glob("*.class"):
            jar.write(compiled, compiled.name)
    return folder / "cdc-stand-in.jar"
