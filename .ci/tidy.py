"""Runs clang-tidy on a build's sources, skipping those whose inputs are as they were in a clean run.

usage: tidy.py <build folder> <cache folder> [file...]
"""

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VERSION = subprocess.check_output(["clang-tidy", "--version"], text=True).split("Host CPU")[0]


def compiler_call(entry: dict[str, str]) -> list[str]:
    """Without the output, and without GCC's precompiled header."""
    return shlex.split(re.sub(r" (-o|-include) \S+| -fpch-preprocess| -Winvalid-pch", "", entry["command"]))


def fingerprint(entry: dict[str, str]) -> str:
    """Covers the flags, the checks, their version, the source and the project headers that it includes."""
    command = compiler_call(entry)
    rule = subprocess.run([*command, "-MM"], cwd=entry["directory"], stdout=subprocess.PIPE, text=True, check=True)

    sources = shlex.split(rule.stdout.replace("\\\n", " "))[1:]
    digest = hashlib.sha256((VERSION + shlex.join(command).replace(str(ROOT), "")).encode())
    for name in [f"{ROOT}/.clang-tidy", *sources]:
        digest.update(Path(entry["directory"], name).read_bytes())
    return digest.hexdigest()


def clang_call(entry: dict[str, str]) -> list[str]:
    """With the flags that may differ from file to file made the same, so that all can share a precompiled header."""
    return [*(flag for flag in compiler_call(entry) if not re.fullmatch("-O.|-fPI.", flag)), "-w"]


def precompile(build: Path, entries: dict[Path, dict[str, str]]) -> Path:
    [compiler, *flags] = clang_call(entries[build / "CMakeFiles/common_headers.dir/cmake_pch.hxx.cxx"])
    header, output = build / "CMakeFiles/common_headers.dir/cmake_pch.hxx", build / "tidy.pch"
    target = Path(compiler).name.removesuffix("-g++")
    flags = flags[: flags.index("-x")]
    command = ["clang++-22", f"--target={target}", *flags, "-w", "-fpch-instantiate-templates", "-x", "c++-header"]
    subprocess.run([*command, header, "-o", output], check=True)
    return output


def is_clean(entry: dict[str, str], cache: Path, precompiled: Path) -> bool:
    stamp = cache / fingerprint(entry)
    if stamp.exists():
        return True
    with tempfile.TemporaryDirectory() as folder:
        arguments = clang_call(entry) + (["-include-pch", str(precompiled)] if "cmake_pch" in entry["command"] else [])
        call = {"directory": entry["directory"], "file": entry["file"], "arguments": arguments}
        Path(folder, "compile_commands.json").write_text(json.dumps([call]))
        result = subprocess.run(["clang-tidy", "--quiet", "-p", folder, entry["file"]], capture_output=True, text=True)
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
    precompiled = precompile(build, entries)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(lambda entry: is_clean(entry, cache, precompiled), chosen))
    print(f"clang-tidy: {sum(results)} of {len(results)} files are clean")
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
