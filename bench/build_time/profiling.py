"""What `kernkit profile` adds to a build, and whether its figures for headers hold when tried.

A project is a folder that `make` builds. It is copied, and its units are built one at a time.
Two compiles that are compared share one core, so a machine whose speed drifts slows them alike.
"""

import os
import shlex
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import builds

DEFAULT_PROJECT = builds.ROOT / "bench" / "build_time" / "unneeded"
KERNKIT = builds.BUILD / "kernkit"
LEAST_SHARE = 0.05  # of a unit; a smaller saving is lost in the noise
# The includes of the source whose header no other file includes.
OWN_INCLUDES = """SELECT header, line FROM includes GROUP BY header
                  HAVING count(includer) = 0 AND min(line) > 0 ORDER BY line"""


class Unit(NamedTuple):
    folder: Path
    compiler: str
    source: str
    output: str

    def twin(self) -> Path:
        return self.folder.with_name(f"{self.folder.name}-twin")

    def make(self, folder: Path, *wrapper: str) -> list[str]:
        pinned = ["env", "-C", str(folder), "taskset", "-c", str(min(os.sched_getaffinity(0)))]
        return [*pinned, *wrapper, "make", "--always-make", self.output]

    def profile(self) -> list[str]:
        return self.make(self.folder, str(KERNKIT), "profile", "--")

    def ratio_to_plain(self, command: list[str]) -> tuple[float, float] | None:
        """A plain compile's CPU time, and the command's as a multiple. None if either fails."""
        with ThreadPoolExecutor() as pool:
            plain, other = pool.map(builds.cpu_seconds, [self.make(self.twin()), command])
        return (plain, other / plain) if plain and other else None

    def ask(self, verb: str, *arguments: object) -> Any:
        return builds.kernkit_json(verb, self.folder / ".kernkit/profile/traces", *arguments)


def find_units(project: str) -> list[Unit]:
    source = Path(project or DEFAULT_PROJECT).resolve()
    folder = builds.SCRATCH / source.name
    shutil.copytree(source, folder, ignore=shutil.ignore_patterns(".kernkit", ".git"))
    (folder / "kernkit.toml").touch()
    shutil.copytree(folder, f"{folder}-twin")
    units = []
    for line in builds.run("make", "-C", folder, "--always-make", "--dry-run").splitlines():
        words = shlex.split(line)
        sources = [word for word in words if word.endswith((".cu", ".hip", ".cpp", ".cc"))]
        if "-c" in words and "-o" in words and sources:
            output = words[words.index("-o") + 1]
            units.append(Unit(folder, Path(words[0]).name, sources[0], output))
    return units


def compare_overhead(_compiler: str, runs: int, project: str) -> None:
    """The profiled time is of the whole command, with packing the traces and the report."""
    print("| Unit | Compiler | Plain | Added | Attributed | Apportioned |")
    print("|---|---|--:|--:|--:|--:|")
    for unit in find_units(project):
        turns = [unit.ratio_to_plain(unit.profile()) for _ in range(runs)]
        if None in turns:
            raise SystemExit(f"{unit.source} does not compile")
        plain, ratio = (median(column) for column in zip(*filter(None, turns)))
        totals = unit.ask("analyze")["totals"]
        print(
            f"| {Path(unit.source).name} | {unit.compiler} | {plain:.1f} s | {ratio - 1:+.0%} "
            f"| {totals['attributed_us'] / totals['compile_us']:.0%} "
            f"| {totals['apportioned_us'] / totals['compile_us']:.0%} |",
            flush=True,
        )


def share_saved_without(unit: Unit, line: int, runs: int) -> float | None:
    """None if the source needs that line."""
    path = unit.folder / unit.source
    text = path.read_bytes()
    lines = text.split(b"\n")
    lines[line - 1] = b""
    path.write_bytes(b"\n".join(lines))
    turns = [unit.ratio_to_plain(unit.make(unit.folder)) for _ in range(runs)]
    path.write_bytes(text)
    if None in turns:
        return None
    return 1 - median(ratio for _, ratio in filter(None, turns))


def compare_headers(_compiler: str, runs: int, project: str) -> None:
    print("| Unit | Compiler | Without | Predicted | Measured |\n|---|---|---|--:|--:|")
    for unit in find_units(project):
        builds.run(*unit.profile())
        snapshot = unit.folder / "unit.db"
        compile_us = unit.ask("analyze", "--save", snapshot)["totals"]["compile_us"]
        for header, line in sqlite3.connect(snapshot).execute(OWN_INCLUDES).fetchall():
            predicted = unit.ask("whatif", "--drop-header", header)["saved_compile_us"] / compile_us
            measured = share_saved_without(unit, line, runs) if predicted >= LEAST_SHARE else None
            if measured is not None:
                print(
                    f"| {Path(unit.source).name} | {unit.compiler} "
                    f"| {'/'.join(Path(header).parts[-2:])} | {predicted:.0%} | {measured:.0%} |",
                    flush=True,
                )
