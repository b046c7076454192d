"""Times the HIP runtime for the CPU: replay beside streams and oneTBB, and saxpy beside a loop."""

import subprocess
from collections import defaultdict
from pathlib import Path
from statistics import median

import builds

HERE = Path(__file__).parent
SHAPES = ["chain", "fork-join", "wavefront"]

# By the program, the way in which it ran the work, and the work.
Figures = dict[tuple[str, str, str], float]


def measure(programs: dict[str, list[object]], runs: int) -> Figures:
    """The programs take turns, so that a slow spell of the machine hits them alike."""
    samples = defaultdict(list)
    for _ in range(runs):
        for name, command in programs.items():
            words = [str(argument) for argument in command]
            output = subprocess.run(words, check=True, capture_output=True, text=True).stdout
            for way, what, nanoseconds in map(str.split, output.splitlines()):
                samples[name, way, what].append(float(nanoseconds))
    return {key: median(values) for key, values in samples.items()}


def print_row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |")


def print_graphs(figures: Figures) -> None:
    print_row("1,000 empty kernels", "Replay", "On streams", "oneTBB", "Replay, checked")
    for shape in SHAPES:
        replay = figures["fast", "replay", shape]
        others = [("fast", "streams"), ("peers", "tbb"), ("checked", "replay")]
        times = [figures[program, way, shape] for program, way in others]
        print_row(shape, f"{replay:.0f} ns", *(f"{ns:.0f} ns, {ns / replay:.1f}×" for ns in times))


def print_saxpy(figures: Figures) -> None:
    print_row("saxpy", "Plain loop", "Unchecked", "Checked, alone", "Checked, beside another node")
    for count in [what for _, way, what in figures if way == "loop"]:
        loop, fast = figures["peers", "loop", count], figures["fast", "alone", count]
        checked = [figures["checked", way, count] for way in ["alone", "rival"]]
        print_row(
            f"{int(count):,} elements",
            f"{loop:.3f} ns",
            f"{fast:.3f} ns, {fast / loop:.2f}× the loop",
            *(f"{ns:.2f} ns, {ns / fast:.1f}× unchecked" for ns in checked),
        )


def print_kernels(figures: Figures) -> None:
    print_row("For each element", "Unchecked", "Checked")
    for name in dict.fromkeys(what for _, way, what in figures if way == "kernel"):
        fast, checked = (figures[program, "kernel", name] for program in ["fast", "checked"])
        print_row(name, f"{fast:.2f} ns", f"{checked:.1f} ns, {checked / fast:.1f}× unchecked")


def compare(compiler: str, runs: int, _only: str) -> None:
    """Times are for each node or element. `compiler` builds the peers."""
    kernkit, ours, peers = (
        builds.BUILD / "kernkit",
        builds.SCRATCH / "ours",
        builds.SCRATCH / "peers",
    )
    builds.run(kernkit, "graph", "cc", "-std=c++17", HERE / "replay.hip", "-o", ours)
    flags = ["-std=c++17", "-O3", "-march=native", "-pthread"]
    builds.run(compiler, *flags, HERE / "replay_peers.cpp", "-ltbb", "-o", peers)
    programs: dict[str, list[object]] = {
        "fast": [kernkit, "graph", "run", "--no-check", ours],
        "checked": [kernkit, "graph", "run", ours],
        "peers": [peers],
    }
    figures = measure(programs, runs)
    print_graphs(figures)
    print()
    print_saxpy(figures)
    print()
    print_kernels(figures)
