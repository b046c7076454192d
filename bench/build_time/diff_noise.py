"""Checks `kernkit diff` on identical builds, and on builds with a planted regression."""

import contextlib
import subprocess
import sys
from pathlib import Path
from statistics import median
from typing import Any, Iterator

import builds
from builds import Project

PAIRS = 20

# The setting that plants each regression, and what must be named for it.
PLANTS = {
    "more instantiations in one unit": ("PLANT=instantiations", "unit", "tiles_1.cpp"),
    "a family that recurses deeper": ("PLANT=recursion", "family", "Countdown"),
    "a new include in one unit": ("PLANT=header", "header", "/regex"),
}


@contextlib.contextmanager
def load(kind: str) -> Iterator[None]:
    """A steady load keeps every core busy. One in bursts does so for a second in every two."""
    pause = "0" if kind == "steady" else "1"
    script = (
        "import time\nwhile True:\n    end = time.time() + 1\n"
        f"    while time.time() < end: pass\n    time.sleep({pause})"
    )
    hogs = [
        subprocess.Popen([sys.executable, "-c", script]) for _ in range(builds.CORES if kind else 0)
    ]
    try:
        yield
    finally:
        for hog in hogs:
            hog.kill()
            hog.wait()


def snapshot(project: Project, name: str, kind: str = "") -> Path:
    path = builds.SCRATCH / f"{name}.db"
    with load(kind):
        builds.profile(project, "--save", path)
    return path


def diff(before: Path, after: Path) -> Any:
    return builds.kernkit_json("diff", before, after)


def load_of(number: int) -> str:
    return ["", "steady", "", "bursts"][number % 4]


def percent(difference: Any) -> float:
    return float(100 * (difference["after_us"] / difference["before_us"] - 1))


def compare_identical(project: Project) -> list[Path]:
    """Each build is compared with the next. Returns those that had no load."""
    series = [
        snapshot(project, f"same-{i}", load_of(i) if i < PAIRS // 2 + 2 else "")
        for i in range(PAIRS + 1)
    ]
    differences = [diff(before, after) for before, after in zip(series, series[1:])]
    alarms = sum(bool(item["regressions"] or item["improvements"]) for item in differences)
    raw = [percent(item) for item in differences]
    real = max(abs(item["change_percent"]) for item in differences)
    print(
        (
            f"Identical builds: {alarms} of {PAIRS} pairs list any change. As measured they differ"
            f" by {min(raw):+.0f}% to {max(raw):+.0f}%; the largest real change reported is"
            f" {real:.1f}%."
        ),
        flush=True,
    )
    return series[PAIRS // 2 + 2 :]


def compare_edited(project: Project, bases: list[Path], runs: int) -> None:
    """An edit that costs nothing still changes the counts, which identical builds do not."""
    edited = project.given("edited", "PLANT=edit")
    differences = [
        diff(bases[i % len(bases)], snapshot(edited, f"edit-{i}", load_of(i)))
        for i in range(runs)
    ]
    print(
        f"A harmless edit: {sum(bool(item['regressions']) for item in differences)} of {runs} pairs"
        " list a regression; the largest real change reported is"
        f" {max(abs(item['change_percent']) for item in differences):.1f}%.\n"
    )


def compare_planted(project: Project, bases: list[Path], runs: int) -> None:
    print("| Planted | Caught at 5% | Named | Reported | As measured |\n|---|--:|--:|--:|--:|")
    for title, (setting, kind, name) in PLANTS.items():
        planted = project.given(name.strip("/"), setting)
        differences = [
            diff(bases[i % len(bases)], snapshot(planted, f"{kind}-{i}", load_of(i)))
            for i in range(runs)
        ]
        real, raw = [item["change_percent"] for item in differences], [
            percent(item) for item in differences
        ]
        first = [
            next((row["name"] for row in item["regressions"] if row["kind"] == kind), "")
            for item in differences
        ]
        print(
            (
                f"| {title} | {sum(change > 5 for change in real)} of {runs} |"
                f" {sum(found.endswith(name) for found in first)} of {runs} | {median(real):+.0f}%"
                f" ({min(real):+.0f} to {max(real):+.0f}) | {min(raw):+.0f}% to {max(raw):+.0f}% |"
            ),
            flush=True,
        )


def compare(compiler: str, runs: int, only: str) -> None:
    settings = [f"CMAKE_CXX_COMPILER={compiler}", "EXAMPLE=diff"]
    project = Project("diff", builds.EXAMPLES, settings)
    if only == "planted":
        bases = [snapshot(project, "base")]
    else:
        bases = compare_identical(project)
    compare_edited(project, bases, 2 * runs)
    compare_planted(project, bases, 2 * runs)
