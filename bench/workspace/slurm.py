"""Times kernkit on the Slurm cluster that srun reaches: its overhead, and the gain of two shards.

tests/support/cluster.py runs a command with a cluster of two one-core nodes on this machine.
"""

import os
from statistics import median

import builds
from workspace.exec_latency import TURNS, seconds

KERNKIT = builds.BUILD / "kernkit"
TESTS = 16
UNITS = 24
PROJECT = "cmake_minimum_required(VERSION 3.21)\nproject(shards CXX)\nenable_testing()\n"
SPIN = """#include <cstdlib>
#include <ctime>
int main(int, char **argv) { while (clock() < atof(argv[1]) * CLOCKS_PER_SEC) {} }
"""
UNIT = """#include <regex>
bool match%d(const char *text) { return std::regex_match(text, std::regex("a+")); }
"""


def enter_project(name: str, files: dict[str, str]) -> None:
    folder = builds.SCRATCH / name
    folder.mkdir()
    for path, content in {"kernkit.toml": "", **files}.items():
        (folder / path).write_text(content)
    os.chdir(folder)


def compare_exec(_compiler: str, _runs: int, _only: str) -> None:
    enter_project("exec", {})
    turns = [
        (seconds(KERNKIT, "exec", "--slurm", "true"), seconds("srun", "true")) for _ in range(TURNS)
    ]
    ours, theirs = (median(column) for column in zip(*turns))
    print(f"kernkit exec {ours * 1000:.0f} ms, srun {theirs * 1000:.0f} ms:", end=" ")
    print(f"{ours / theirs:.2f} times")


def compare_with_one_job(runs: int, *command: object) -> None:
    """One job with no shards is the faster of the two ways to use one node."""
    turns = [
        (seconds(KERNKIT, *command, "--slurm"), seconds(KERNKIT, *command, "--shards=2"))
        for _ in range(runs)
    ]
    one, two = (median(column) for column in zip(*turns))
    print(f"{command[0]}: one job {one:.1f} s, two shards {two:.1f} s: {two / one:.2f} times")


def compare_shards(compiler: str, runs: int, only: str) -> None:
    """The tests keep a core busy for 0.25 to 4 s. Each unit takes seconds to compile."""
    choice = f"-DCMAKE_CXX_COMPILER={compiler}"
    if only in "test":
        lines = [f"add_test(t{i} spin {i / 4})\n" for i in range(1, TESTS + 1)]
        text = PROJECT + "add_executable(spin spin.cpp)\n" + "".join(lines)
        enter_project("tests", {"CMakeLists.txt": text, "spin.cpp": SPIN})
        builds.run(KERNKIT, "build", choice)
        compare_with_one_job(runs, "test", choice)
    if only in "profile":
        units = {f"unit{i}.cpp": UNIT % i for i in range(UNITS)}
        text = PROJECT + f"add_library(units SHARED {' '.join(units)})\n"
        enter_project("units", {"CMakeLists.txt": text, **units})
        compare_with_one_job(runs, "profile", choice, "--build-type=Release")
