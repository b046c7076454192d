"""Holds the predictions of `kernkit whatif` against real rebuilds."""

import random
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median
from typing import NamedTuple

import builds
from builds import CORES, Project

LIBRARIES = builds.ROOT / "bench" / "libraries"
GRAPHS = 10


class Case(NamedTuple):
    project: Project
    arch: str = ""  # one to drop
    without_it: str = ""  # the setting that does so


def cases(compiler: str) -> list[Case]:
    hip, clang = "GPU_TARGETS=gfx90a", f"CMAKE_CXX_COMPILER={compiler}"
    found = [
        Case(Project("tiled-kernels", builds.ROOT / "examples/tiled-kernels"), "gfx908", hip),
        Case(Project("rocPRIM", LIBRARIES, [clang, "LIBRARY=rocprim"]), "gfx908", hip),
        Case(Project("GoogleTest", Path("/usr/src/googletest"), [clang])),
        Case(Project("kernkit", builds.ROOT, ["CMAKE_BUILD_TYPE=Debug"])),
    ]
    cub = Case(
        Project("CUB", LIBRARIES, ["LIBRARY=cub"]), "sm_90", "CMAKE_CUDA_ARCHITECTURES=80-real"
    )
    return found + ([cub] if shutil.which("nvcc") else [])


def show(project: Project, question: str, predicted: list[float], real: list[float]) -> None:
    worst = max((guess / truth - 1 for guess, truth in zip(predicted, real)), key=abs)
    print(
        f"| {project.name} | {question} | {median(predicted):.1f} s | {median(real):.1f} s "
        f"| {median(predicted) / median(real) - 1:+.1%} | {worst:+.1%} |",
        flush=True,
    )


def predict(*arguments: object) -> float:
    return float(builds.ask("whatif", *arguments)["predicted_wall_us"]) / 1e6


def compare_jobs(project: Project, runs: int) -> None:
    """Each number of jobs is predicted from the log of the build just before it."""
    questions = [(1, CORES), (CORES, 2 * CORES), (2 * CORES, 1)]
    predicted: list[list[float]] = [[] for _ in questions]
    real: list[list[float]] = [[] for _ in questions]
    builds.build(project, 1)
    for _ in range(runs):
        for index, (_, jobs) in enumerate(questions):
            log = builds.folder_of(project) / ".ninja_log"
            predicted[index].append(predict(log, "--jobs", jobs, "--cores", CORES))
            real[index].append(builds.build(project, jobs))
    for index, (known, jobs) in enumerate(questions):
        show(project, f"`--jobs {jobs}`, from {known}", predicted[index], real[index])


def compare_archs(case: Case, runs: int) -> None:
    """Only a profile knows the architectures, so the real rebuild is profiled too."""
    predicted, real = [], []
    for _ in range(runs):
        builds.profile(case.project)
        predicted.append(predict(builds.profile_folder_of(case.project), "--drop-arch", case.arch))
        real.append(
            builds.profile(case.project.given("less", case.without_it))["build"]["wall_us"] / 1e6
        )
    show(case.project, f"`--drop-arch {case.arch}`", predicted, real)


def compare_order(seed: int) -> float:
    """Steps that only sleep take the same time in every build, so any error is the model's."""
    chance, folder = random.Random(seed), builds.SCRATCH / f"sleeps-{seed}"
    lines = ["pool one\n  depth = 1\nrule sleep\n  command = sleep $seconds && touch $out\n"]
    for step in chance.sample(range(18), 18):
        needs = " ".join(f"s{need}" for need in range(step) if chance.random() < 0.1)
        seconds = chance.choice([0.2, 0.3, 0.5, 0.9, 2.1]) + chance.random() / 5
        pool = "one" if chance.random() < 0.2 else ""
        lines.append(f"build s{step}: sleep {needs}\n  seconds = {seconds:.2f}\n  pool = {pool}\n")
    folder.mkdir()
    (folder / "build.ninja").write_text("".join(lines))
    builds.run("ninja", "-C", folder, "-j8")
    predicted = predict(folder, "--jobs=3")
    return predicted / builds.rebuild(folder, 3) - 1


def compare(compiler: str, runs: int, only: str) -> None:
    if only in "sleeps":
        with ThreadPoolExecutor(GRAPHS) as pool:
            errors = sorted(map(abs, pool.map(compare_order, range(GRAPHS))))
        version = builds.run("ninja", "--version").strip()
        print(
            f"{GRAPHS} random graphs, ninja {version}: median error {median(errors):.1%}, worst {errors[-1]:.1%}\n"
        )
    print(
        "| Project | Question | Predicted | Real | Error | Worst run |\n|---|---|--:|--:|--:|--:|"
    )
    for case in cases(compiler):
        if only in case.project.name:
            compare_jobs(case.project, runs)
            if case.arch:
                compare_archs(case, runs)
