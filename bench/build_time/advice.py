"""Applies each kind of advice to an example, and sets the saving beside its estimate."""

import shutil
from statistics import median

import builds
from builds import Project

RULES = [
    "precompile-header",
    "cut-header",
    "unity-build",
    "extern-template",
    "repeated-instantiation",
    "deep-recursion",
    "device-code-in-host-pass",
    "split-unit",
    "start-earlier",
    "fewer-architectures",
    "no-device-code",
    "duplicate-kernel",
    "kernel-axis",
    "unrolled-loop",
    "inlined-function",
]
NVCC_RULES = [
    "nvcc-threads",
    "nvcc-split-compile",
    "fatbin-compression",
    "device-debug",
    "host-debug-info",
    "implicit-ptx",
    "shared-ptx",
]
# These only spread the work out, so they are judged by wall time. The rest are judged by CPU time.
WALL_TIME_RULES = {"split-unit", "start-earlier", "nvcc-threads", "nvcc-split-compile"}


def estimate(project: Project, rule: str) -> tuple[float, float]:
    """The time of the profiled build, and the saving that the rule promises, in seconds."""
    report = builds.profile(project)
    whole_us, key = report["totals"]["compile_us"], "saving_compile_us"
    if rule in WALL_TIME_RULES:
        whole_us, key = report["build"]["wall_us"], "saving_wall_us"
    saving_us = next((item[key] for item in report["advice"] if item["rule"] == rule), 0)
    return whole_us / 1e6, saving_us / 1e6


def measure(project: Project, rule: str) -> float:
    timing = builds.build(project)
    return timing.seconds if rule in WALL_TIME_RULES else timing.cpu_seconds


def compare(compiler: str, runs: int, only: str) -> None:
    """The estimate comes from a profile; the saving is that of plain builds, with no tracing."""
    print("| Advice | Traced build | Estimated saving | Plain build | Measured saving | Ratio |")
    print("|---|--:|--:|--:|--:|--:|")
    for rule in RULES + (NVCC_RULES if shutil.which("nvcc") else []):
        if only not in rule:
            continue
        settings = [f"CMAKE_CXX_COMPILER={compiler}", f"EXAMPLE={rule}"]
        project = Project(rule, builds.EXAMPLES, settings)
        applied = project.given("applied", "APPLIED=ON")
        turns = [
            (*estimate(project, rule), measure(project, rule), measure(applied, rule))
            for _ in range(runs)
        ]
        traced, estimated, before, after = (median(column) for column in zip(*turns))
        print(
            f"| `{rule}` | {traced:.1f} s | {estimated:.2f} s | {before:.1f} s "
            f"| {before - after:.2f} s | {estimated / (before - after):.2f} |",
            flush=True,
        )
