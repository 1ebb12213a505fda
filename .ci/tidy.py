"""Runs clang-tidy on a build's sources, skipping those whose inputs are as they were in a clean run.

usage: tidy.py <build folder> <cache folder> [file...]
"""

import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def fingerprint(entry: dict[str, str]) -> str:
    """Covers the flags, the checks, the toolchain, the source and the project headers that it includes."""
    command = shlex.split(entry["command"])
    output_at = command.index("-o")
    del command[output_at : output_at + 2]
    rule = subprocess.run([*command, "-MM"], cwd=entry["directory"], stdout=subprocess.PIPE, text=True, check=True)
    sources = shlex.split(rule.stdout.replace("\\\n", " "))[1:]
    digest = hashlib.sha256(entry["command"].replace(str(ROOT), "").encode())
    for name in [f"{ROOT}/.clang-tidy", f"{ROOT}/environment.yml", *sources]:
        digest.update(Path(entry["directory"], name).read_bytes())
    return digest.hexdigest()


def is_clean(entry: dict[str, str], build: Path, cache: Path) -> bool:
    stamp = cache / fingerprint(entry)
    if stamp.exists():
        return True
    result = subprocess.run(["clang-tidy", "--quiet", "-p", build, entry["file"]], capture_output=True, text=True)
    if result.returncode == 0:
        stamp.touch()
    else:
        print(result.stdout + result.stderr, flush=True)
    return result.returncode == 0


def main() -> int:
    build, cache, *wanted = (Path(argument).resolve() for argument in sys.argv[1:])
    cache.mkdir(parents=True, exist_ok=True)
    entries = {Path(entry["file"]): entry for entry in json.loads((build / "compile_commands.json").read_text())}
    chosen = [
        entry
        for file, entry in entries.items()
        if not file.is_relative_to(build) and any(map(file.is_relative_to, wanted or [ROOT]))
    ]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(lambda entry: is_clean(entry, build, cache), chosen))
    print(f"clang-tidy: {sum(results)} of {len(results)} files are clean")
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
