"""Gathers the licences of what is shipped with Graft, from the conda and npm packages that it came in.

usage: licences.py <folder to fill> <node_modules> [library...]
"""

import json
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

COMPILED_IN = {"cli11", "libboost-headers", "rapidjson"}
JAR = ["| kafka-clients | | Apache-2.0 | graft-neo4j.jar |", "| lz4-java | | Apache-2.0 | graft-neo4j.jar |"]


def packages(prefix: Path) -> Iterator[dict[str, Any]]:
    return (json.loads(file.read_bytes()) for file in sorted(prefix.glob("conda-meta/*.json")))


def copy_texts(package: dict[str, Any], prefix: Path, folder: Path) -> None:
    """Most packages keep the text beside their recipe. GCC's install it."""
    texts = [file for file in Path(package["extracted_package_dir"], "info/licenses").rglob("*") if file.is_file()]
    texts += [prefix / name for name in package["files"] if name.startswith("share/licenses/")]
    if not texts:
        sys.exit(f"The licence of {package['name']} is not in {package['extracted_package_dir']}. Reinstall it.")
    folder.mkdir(parents=True, exist_ok=True)
    names = [text.name for text in texts]
    for text in texts:
        shutil.copyfile(
            text, folder / (text.name if names.count(text.name) == 1 else f"{text.parent.name}-{text.name}")
        )


def copy_npm_licence(manifest: Path, folder: Path) -> str:
    """Gives the package's row."""
    package = json.loads(manifest.read_bytes())
    (folder / package["name"]).mkdir(parents=True, exist_ok=True)
    shutil.copyfile(manifest.with_name("LICENSE"), folder / package["name"] / "LICENSE")
    return f"| {package['name']} | {package['version']} | {package['license']} | in the console, from npm |"


def main() -> None:
    folder, node_modules, *libraries = map(Path, sys.argv[1:])
    rows = [copy_npm_licence(manifest, folder) for manifest in node_modules.glob("*/package.json")]
    for prefix in {library.parents[1] for library in libraries}:
        shipped = {str(library.relative_to(prefix)) for library in libraries if library.is_relative_to(prefix)}
        for package in packages(prefix):
            files = sorted(Path(name).name for name in shipped.intersection(package["files"]))
            if files or package["name"] in COMPILED_IN:
                copy_texts(package, prefix, folder / package["name"])
                where = ", ".join(files) or "compiled in"
                rows.append(f"| {package['name']} | {package['version']} | {package['license']} | {where} |")
    heading = [
        "# Third-party software\n",
        "The libraries are conda-forge's builds, stripped at most. Each package's recipe there names its source.",
        "Licence texts are in the folders beside this file, and in the jar.\n",
        "| Package | Version | Licence | Files |",
        "| --- | --- | --- | --- |",
    ]
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "README.md").write_text("\n".join(heading + sorted(rows + JAR)) + "\n")


if __name__ == "__main__":
    main()
