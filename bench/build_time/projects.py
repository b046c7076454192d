"""Sets the advice, and the patch of `fix`, beside what they save in real projects.

A project is a git repository that `make` builds. Its branch `advised` has the first free advice,
followed to the letter, with that advice's title as the subject of the commit.

The versions of a project are built at the same time on one core, so a machine whose speed drifts
slows them alike.
"""

import json
import os
import re
import shlex
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from queue import SimpleQueue
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple, Sequence

import builds

KERNKIT = builds.BUILD / "kernkit"
SOURCE_SUFFIXES = (".cu", ".hip", ".cpp", ".cc")
# What clang needs, to read a source for the host.
READER_FLAG = re.compile(r"-[IDU].+|-Wno-.+|-std=.+|--rocm-.+|--offload-arch=.+")
READER_FLAGS_WITH_VALUE = ("-isystem", "-include", "-x")
CUDA_FOR_CLANG = ("-x", "cuda", "-nocudalib", "-Wno-unknown-cuda-version")
HEADING = """\
| Project | Build | First free advice, and its estimate | Measured | `fix` keeps, and reports \
| Measured | Include cleaner | Measured |
|---|--:|---|--:|---|--:|---|--:|"""


class Checkout:
    """A copy of a project, whose commands all run on one core."""

    def __init__(self, project: Path, core: int) -> None:
        self.folder = builds.SCRATCH / project.name
        self.core = core
        builds.run("git", "clone", "--quiet", project, self.folder)

    def git(self, *arguments: object) -> str:
        return builds.run("git", "-C", self.folder, *arguments).strip()

    def pinned(self, *command: object) -> list[str]:
        return ["env", "-C", str(self.folder), "taskset", "-c", str(self.core), *map(str, command)]

    def kernkit(self, verb: str, *arguments: str) -> Any:
        output = builds.run(*self.pinned(KERNKIT, verb, "--format=json", *arguments))
        self.folder.with_name(f"{self.folder.name}-{verb}.json").write_text(output)
        return json.loads(output)

    def take_version(self) -> str:
        """Undoes the edits to the files, and returns the git tree that has them."""
        self.git("add", "--update")
        tree = self.git("write-tree")
        self.git("reset", "--quiet", "--hard")
        return tree

    def build(self, tree: str) -> float | None:
        """The CPU time of a plain build of that version."""
        with TemporaryDirectory(dir=builds.SCRATCH) as folder:
            archive = Path(folder) / "version.tar"
            self.git("archive", "--output", archive, tree)
            builds.run("tar", "-C", folder, "-xf", archive)
            return builds.cpu_seconds(self.pinned("make", "-C", folder))


class Change(NamedTuple):
    description: str
    promise: str = ""
    tree: str | None = None


def describe_saving(saving_us: float, whole_us: float) -> str:
    return f"{saving_us / 1e6:.1f} s, {saving_us / whole_us:.0%}"


def follow_advice(checkout: Checkout, report: Any) -> Change:
    advice = next((item for item in report["advice"] if not item["is_trade_off"]), None)
    if not advice:
        return Change("none")
    estimate = describe_saving(advice["saving_compile_us"], report["totals"]["compile_us"])
    followed = checkout.git("for-each-ref", "--format=%(subject)", "refs/remotes/origin/advised")
    if followed != advice["title"]:
        return Change(f"{advice['title']}, which `advised` does not follow", estimate)
    return Change(advice["title"], estimate, checkout.git("rev-parse", "origin/advised^{tree}"))


def apply_patch(checkout: Checkout, fix: Any) -> Change:
    kept = [change["rule"] for change in fix["changes"] if change["state"] == "verified"]
    if not kept:
        return Change("nothing")
    patch = checkout.folder.with_name(f"{checkout.folder.name}.patch")
    patch.write_text(fix["patch"])
    checkout.git("apply", patch)
    whole_us = fix["before_us"] + fix["unaffected_us"]
    reported = describe_saving(fix["before_us"] - fix["after_us"], whole_us)
    return Change(", ".join(kept), reported, checkout.take_version())


def reader_flags(command: list[str]) -> list[str]:
    flags = ["--cuda-host-only"]
    if Path(command[0]).name == "nvcc":
        flags += CUDA_FOR_CLANG
    for argument, value in zip(command, command[1:] + [""]):
        if argument in READER_FLAGS_WITH_VALUE:
            flags += [argument, value]
        elif READER_FLAG.fullmatch(argument):
            flags.append(argument)
    return flags


def clean_includes(checkout: Checkout, cleaner: Path) -> Change:
    """clang-include-cleaner edits each source that it can read."""
    was_read = []
    for line in builds.run(*checkout.pinned("make", "--dry-run")).splitlines():
        command = shlex.split(line)
        sources = [argument for argument in command if argument.endswith(SOURCE_SUFFIXES)]
        if sources and "-c" in command:
            edit = checkout.pinned(cleaner, "--edit", *sources, "--", *reader_flags(command))
            was_read.append(builds.cpu_seconds(edit) is not None)
    description = f"reads {sum(was_read)} of {len(was_read)}"
    return Change(description, tree=checkout.take_version() if any(was_read) else None)


def build_versions(checkout: Checkout, changes: Sequence[Change]) -> list[str]:
    """The time of the project as it is, and each change with what it saves."""
    original = checkout.git("rev-parse", "HEAD^{tree}")
    trees = list({original} | {change.tree for change in changes if change.tree})
    with ThreadPoolExecutor(len(trees)) as pool:
        seconds = dict(zip(trees, pool.map(checkout.build, trees)))
    before = seconds[original]
    if before is None:
        raise SystemExit(f"{checkout.folder.name} does not build")
    cells = [f"{before:.1f} s"]
    for change in changes:
        saving = ""
        if change.tree:
            after = seconds[change.tree]
            saving = "breaks the build"
            if after is not None:
                saving = describe_saving((before - after) * 1e6, before * 1e6)
        cells.append("; ".join(filter(None, [change.description, change.promise])))
        cells.append(saving)
    return cells


def measure(checkout: Checkout, cleaner: Path | None) -> list[str]:
    report = checkout.kernkit("profile", "--", "make")
    fix = checkout.kernkit("fix", "--jobs", "2")
    checkout.git("clean", "--quiet", "-dxf", "--exclude=.kernkit")
    changes = [follow_advice(checkout, report), apply_patch(checkout, fix)]
    changes.append(clean_includes(checkout, cleaner) if cleaner else Change(""))
    return [checkout.folder.name, *build_versions(checkout, changes)]


def compare(projects: Sequence[Path], cleaner: Path | None) -> None:
    """Each core takes one project at a time."""
    cores: SimpleQueue[int] = SimpleQueue()
    for core in os.sched_getaffinity(0):
        cores.put(core)

    def print_row(project: Path) -> None:
        core = cores.get()
        try:
            print(f"| {' | '.join(measure(Checkout(project, core), cleaner))} |", flush=True)
        finally:
            cores.put(core)

    print(HEADING)
    with ThreadPoolExecutor(builds.CORES) as pool:
        for future in [pool.submit(print_row, project) for project in projects]:
            future.result()
