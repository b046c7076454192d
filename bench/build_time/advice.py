"""Applies each kind of advice to an example, and sets the saving beside its estimate."""

import shutil
from statistics import median

import builds
from builds import Project

RULES = [
    "precompile-header",
    "cut-header",
    "extern-template",
    "repeated-instantiation",
    "deep-recursion",
    "device-code-in-host-pass",
    "split-unit",
    "start-earlier",
    "fewer-architectures",
    "nvcc-threads",
    "nvcc-split-compile",
]


def estimate(project: Project, rule: str) -> tuple[float, float]:
    """The wall time of the profiled build, and the saving that the rule promises, in seconds."""
    report = builds.profile(project)
    saving_us = next((item["saving_us"] for item in report["advice"] if item["rule"] == rule), 0)
    return report["build"]["wall_us"] / 1e6, saving_us / 1e6


def compare(compiler: str, runs: int, only: str) -> None:
    """The estimate comes from a profile; the saving is that of plain builds, with no tracing."""
    print("| Advice | Traced build | Estimated saving | Plain build | Measured saving | Ratio |")
    print("|---|--:|--:|--:|--:|--:|")
    for rule in RULES:
        if only not in rule or (rule.startswith("nvcc") and not shutil.which("nvcc")):
            continue
        settings = [f"CMAKE_CXX_COMPILER={compiler}", f"EXAMPLE={rule}"]
        project = Project(rule, builds.EXAMPLES, settings)
        applied = project.given("applied", "APPLIED=ON")
        turns = [
            (*estimate(project, rule), builds.build(project).seconds, builds.build(applied).seconds)
            for _ in range(runs)
        ]
        traced, estimated, before, after = (median(column) for column in zip(*turns))
        print(
            f"| `{rule}` | {traced:.1f} s | {estimated:.2f} s | {before:.1f} s "
            f"| {before - after:.2f} s | {estimated / (before - after):.2f} |",
            flush=True,
        )
