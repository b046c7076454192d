"""Times `kernkit docs` on a folder of kernel projects, beside reading the same files."""

import shutil
import statistics
import subprocess
import time
from pathlib import Path
from typing import Sequence

import builds


def seconds(command: Sequence[object]) -> float:
    start = time.perf_counter()
    subprocess.run(list(map(str, command)), capture_output=True, check=True)
    return time.perf_counter() - start


def compare(compiler: str, runs: int, only: str) -> None:
    """`only` is the folder. Each run writes every page anew, outside it."""
    folder = Path(only or builds.BUILD.parent / "examples").resolve()
    pages = builds.BUILD / "bench" / "pages"
    docs = [builds.BUILD / "kernkit", "docs", folder, "-o", pages]
    jobs: dict[str, Sequence[object]] = {
        "kernkit docs": docs,
        "kernkit docs, one thread": [*docs, "--threads=1"],
        "grep -r, for the registrations": ["grep", "-rc", "TORCH_LIBRARY", folder],
    }
    times: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(runs + 1):
        for name, command in jobs.items():
            shutil.rmtree(pages, ignore_errors=True)
            times[name].append(seconds(command))

    print(
        f"\n{len(list(folder.glob('**/build.toml')))} projects\n\n| | Time | Ratio |\n|---|--:|--:|"
    )
    medians = {name: statistics.median(each[1:]) for name, each in times.items()}
    for name, median in medians.items():
        print(f"| {name} | {median:.2f} s | {median / medians['kernkit docs']:.2f} |")
