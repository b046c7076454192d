"""Configures and builds a CMake project, plainly or under `kernkit profile`."""

import json
import os
import shutil
import subprocess
import time
from pathlib import Path
from typing import Any, NamedTuple, Sequence

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build"
SCRATCH = BUILD / "bench" / "builds"
EXAMPLES = ROOT / "bench" / "build_time" / "examples"
CORES = len(os.sched_getaffinity(0))


class Project(NamedTuple):
    name: str
    source: Path
    settings: Sequence[str] = ()

    def given(self, name: str, *settings: str) -> "Project":
        return Project(f"{self.name}-{name}", self.source, [*self.settings, *settings])

    def definitions(self) -> list[str]:
        return [f"-D{setting}" for setting in self.settings]


def run(*command: object) -> str:
    result = subprocess.run([str(argument) for argument in command], capture_output=True, text=True)
    if result.returncode:
        raise SystemExit(f"{command} failed:\n{result.stdout[-3000:]}{result.stderr[-3000:]}")
    return result.stdout


def cpu_seconds(command: Sequence[str]) -> float | None:
    """None if the command fails."""
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as child:
        _, status, usage = os.wait4(child.pid, 0)
    return None if status else usage.ru_utime + usage.ru_stime


def kernkit_json(*arguments: object) -> Any:
    return json.loads(run(BUILD / "kernkit", *arguments, "--format=json"))


def reset_scratch() -> None:
    shutil.rmtree(SCRATCH, ignore_errors=True)
    SCRATCH.mkdir(parents=True)


def folder_of(project: Project) -> Path:
    return SCRATCH / project.name


class Timing(NamedTuple):
    seconds: float
    cpu_seconds: float


def rebuild(folder: Path, jobs: int) -> Timing:
    """A clean build, with nothing of kernkit's in it."""
    run("ninja", "-C", folder, "-t", "clean")
    start, before = time.perf_counter(), os.times()
    run("ninja", "-C", folder, "-j", jobs)
    seconds, after = time.perf_counter() - start, os.times()
    return Timing(
        seconds,
        after.children_user + after.children_system - before.children_user - before.children_system,
    )


def build(project: Project, jobs: int = CORES) -> Timing:
    folder = folder_of(project)
    if not folder.exists():
        run("cmake", "-S", project.source, "-B", folder, "-G", "Ninja", *project.definitions())
    return rebuild(folder, jobs)


def profile_folder_of(project: Project) -> Path:
    return SCRATCH / f"{project.name}-profile"


def profile(project: Project, *options: object) -> Any:
    folder = profile_folder_of(project)
    setup = ["--no-reconfigure"] if folder.exists() else project.definitions()
    return kernkit_json("profile", "-S", project.source, "--dir", folder, *setup, *options)
