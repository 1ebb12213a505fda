"""Fetches jars with Maven and makes command lines that run them."""

import fcntl
import hashlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from stack.paths import CACHE

# For short-lived servers: they start sooner and spend no CPU on optimising.
QUICK_START = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Xms256m", "-Xmx1g")

_POM = """<project><modelVersion>4.0.0</modelVersion>
<groupId>graft</groupId><artifactId>servers</artifactId><version>1</version>
<dependencies>{}</dependencies></project>"""
_DEPENDENCY = "<dependency><groupId>{}</groupId><artifactId>{}</artifactId><version>{}</version></dependency>"


def fetch_jars(*coordinates: str) -> Path:
    """The cached folder that holds these `group:artifact:version` jars and all that they need."""
    _, artifact, version = coordinates[0].split(":")
    folder = CACHE / "jars" / f"{artifact}-{version}-{hashlib.sha256(str(coordinates).encode()).hexdigest()[:8]}"
    folder.parent.mkdir(parents=True, exist_ok=True)
    with (folder.parent / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            print(f"Fetching {coordinates[0]}", file=sys.stderr)
            with tempfile.TemporaryDirectory(dir=folder.parent) as project:
                dependencies = "".join(_DEPENDENCY.format(*each.split(":")) for each in coordinates)
                Path(project, "pom.xml").write_text(_POM.format(dependencies))
                goal = "org.apache.maven.plugins:maven-dependency-plugin:3.11.0:copy-dependencies"
                run_tool(["mvn", "-B", "-q", goal, "-DincludeScope=runtime", "-Dmdep.prependGroupId"], Path(project))
                Path(project, "target/dependency").rename(folder)
    return folder


def java_command(
    jars: Path, flags: tuple[str, ...], main_class: str, *arguments: object, plugins: Path | None = None
) -> list[str]:
    class_path = f"{plugins}/*:{jars}/*" if plugins else f"{jars}/*"
    home = os.environ.get("JAVA_HOME")
    java = f"{home}/bin/java" if home else "java"
    return [java, *flags, "-Djava.net.preferIPv4Stack=true", "-cp", class_path, main_class, *map(str, arguments)]


def run_tool(command: list[str], folder: Path, env: dict[str, str] | None = None) -> None:
    """Runs a program quietly, and shows what it said if it fails."""
    result = subprocess.run(command, cwd=folder, env=os.environ | (env or {}), capture_output=True, text=True)
    if result.returncode != 0:
        raise RuntimeError(f"{' '.join(command)} failed:\n{result.stdout}{result.stderr}")
