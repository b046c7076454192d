"""tidy.py BUILD SUFFIX NODES: runs clang-tidy on each source that has changed since it last passed.

Its analyzer takes most of the time of `./dev lint`, and explores at most NODES states for each
function. A source is known by a digest of all that decides the result: the tool, its settings, the
command, and every file that is included.
"""

import hashlib
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path


def output_of(*command: str) -> str:
    result = subprocess.run(command, stdout=subprocess.PIPE, text=True)
    if result.returncode != 0:
        sys.exit(f"tidy.py: {command[0]} failed")
    return result.stdout


def commands_of(build: Path) -> dict[str, dict[str, str]]:
    """One for each source. clang-tidy would check a source again for each target that has it."""
    commands: dict[str, dict[str, str]] = {}
    for command in json.loads((build / "compile_commands.json").read_text()):
        if not Path(command["file"]).resolve().is_relative_to(build):
            commands.setdefault(command["file"], command)
    return commands


def inputs_of(database: Path, scanner: str) -> dict[str, list[str]]:
    scan = output_of(scanner, f"-compilation-database={database}", "-format=experimental-full")
    units = json.loads(scan)["translation-units"]
    return {one["input-file"]: one["file-deps"] for unit in units for one in unit["commands"]}


@cache
def digest_of(path: str) -> str:
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


def settings_of(source: str) -> list[str]:
    places = [folder / ".clang-tidy" for folder in Path(source).parents]
    return [str(place) for place in places if place.exists()]


def main(build: Path, suffix: str, max_nodes: str) -> int:
    folder = build / "tidy"
    folder.mkdir(exist_ok=True)
    commands = commands_of(build)
    database = folder / "compile_commands.json"
    database.write_text(json.dumps(list(commands.values())))
    inputs = inputs_of(database, f"clang-scan-deps{suffix}")
    tidy = [f"clang-tidy{suffix}", "--quiet", "--extra-arg=-fno-caret-diagnostics", f"-p={folder}"]
    for flag in ["-analyzer-config", f"max-nodes={max_nodes}"]:
        tidy += ["--extra-arg=-Xclang", f"--extra-arg={flag}"]
    version = output_of(tidy[0], "--version")

    def passes(source: str) -> bool:
        files = {path: digest_of(path) for path in settings_of(source) + inputs[source]}
        key = json.dumps([tidy, version, commands[source], files], sort_keys=True)
        stamp = folder / hashlib.sha256(key.encode()).hexdigest()
        if not stamp.exists() and subprocess.run([*tidy, source]).returncode == 0:
            stamp.touch()
        return stamp.exists()

    # The largest first, so that no core is left alone with one at the end.
    sources = sorted(commands, key=os.path.getsize, reverse=True)
    pool = ThreadPoolExecutor(len(os.sched_getaffinity(0)))
    try:
        results = list(pool.map(passes, sources))
    finally:
        pool.shutdown(cancel_futures=True)
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve(), sys.argv[2], sys.argv[3]))
