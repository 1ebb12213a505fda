"""Includes run only the way that the tables of docs/architecture.md say, and the host names no database."""

import os
import re
from pathlib import Path

import pytest

from stack.paths import ROOT

FOREIGN_WORDS = r"neo4j|cypher|\bbolt|gremlin|tinker|neptune|mongo|bson|debezium|avro|protobuf|\bcud\b|postgres|mysql"


def table(heading):
    """The folders that are named in the first cells of the table under the heading."""
    section = (ROOT / "docs/architecture.md").read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return re.findall("`(.+?)`", " ".join(re.findall(r"^\|(.+?)\|", section, re.MULTILINE)))


def in_layers(folders, beneath):
    return {folder: {*beneath, *folders[:index]} for index, folder in enumerate(folders)}


def allowed_includes():
    for_plugins, libraries = ["common", "core/sdk"], table("Shared libraries")
    allowed = in_layers([f"core/{name}" for name in table("The host")], ["common"]) | in_layers(libraries, for_plugins)
    allowed |= {folder: {*for_plugins, *libraries} for folder in table("Plugins")}
    allowed["plugins/registry"].add("plugins/converters")
    # The SDK is installed alone.
    return allowed | {"common": set(), "core/sdk": set()}


def files_under(top):
    for folder, subfolders, names in (ROOT / top).walk():
        subfolders[:] = set(subfolders) - {"node_modules"}
        yield from (folder / name for name in names if name != "package-lock.json")


def folder_of(file):
    top, name, *_ = Path(os.path.relpath(file, ROOT)).parts
    return top if top == "common" else f"{top}/{name}"


def includes():
    for top in ("common", "core", "plugins", "connectors"):
        for file in files_under(top):
            if file.suffix not in (".c", ".cpp", ".h", ".hpp"):
                continue
            for name in re.findall(r'^\s*#\s*include\s*["<](.+?)[">]', file.read_text(), re.MULTILINE):
                places = (base / name for base in (file.parent, ROOT, ROOT / "core/sdk"))
                if included := next(filter(Path.is_file, places), None):
                    yield file, folder_of(included)


def test_includes_run_as_the_tables_say():
    allowed = allowed_includes()
    crossings = [(file, folder) for file, folder in includes() if folder != folder_of(file)]
    assert len(crossings) > 500
    assert [(str(file), folder) for file, folder in crossings if folder not in allowed[folder_of(file)]] == []


def test_the_tables_list_every_folder():
    folders = {folder_of(file) for top in ("core", "plugins", "connectors") for file in files_under(top)}
    assert {folder for folder in folders if (ROOT / folder).is_dir()} | {"common"} == set(allowed_includes())


@pytest.mark.parametrize("top", ["core", "common"])
def test_the_host_names_no_database_or_message_format(top):
    found = [
        f"{file}: {word}"
        for file in files_under(top)
        for word in re.findall(FOREIGN_WORDS, f"{file.name} {file.read_text()}", re.IGNORECASE)
    ]
    assert found == []
