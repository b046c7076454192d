"""Times kernkit from traces to report, beside a bare read of the same bytes and beside peers."""

import argparse
import shutil
import subprocess
import time
from pathlib import Path
from typing import NamedTuple, Sequence

import builds
from build_time import advice, diff_noise, granularity, profiling, projects, whatif
from build_time import traces as corpus
from code_size import libraries
from graph_advise import overhead, timelines
from graph_run import replay
from kernel_docs import speed as docs_speed
from workspace import exec_latency, slurm

BUILD = builds.BUILD
SCRATCH = BUILD / "bench" / "scratch"
SMALL_FILES = 2000
# The other benchmarks, by the name that --trial takes.
TRIALS = {
    "whatif": whatif.compare,
    "advice": advice.compare,
    "diff": diff_noise.compare,
    "overhead": profiling.compare_overhead,
    "headers": profiling.compare_headers,
    "exec": exec_latency.compare,
    "srun": slurm.compare_exec,
    "shards": slurm.compare_shards,
    "docs": docs_speed.compare,
    "timelines": timelines.compare,
    "hta": timelines.compare_with_hta,
    "profiler-cost": overhead.compare,
    "replay": replay.compare,
}

Command = Sequence[object]


class Cost(NamedTuple):
    seconds: float
    cores: float
    megabytes: float


def run_once(job: Sequence[Command]) -> Cost:
    """GNU time measures the memory: a child of this process would be charged for this one's."""
    start, cpu, peak_kib = time.perf_counter(), 0.0, 0
    for command in job:
        timed = ["/usr/bin/time", "-o", "usage", "-f", "%U %S %M", *map(str, command)]
        subprocess.run(
            timed, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, cwd=SCRATCH, check=True
        )
        user, system, kib = (SCRATCH / "usage").read_text().split()
        cpu, peak_kib = cpu + float(user) + float(system), max(peak_kib, int(kib))
    seconds = time.perf_counter() - start
    return Cost(seconds, cpu / seconds, peak_kib * 1024 / 1e6)


def compare(title: str, jobs: dict[str, Sequence[Command]], runs: int) -> None:
    """Shows each job's median run. They take turns, after one turn that warms the page cache."""
    turns = [{name: run_once(job) for name, job in jobs.items()} for _ in range(runs + 1)][1:]
    print(f"\n{title}\n\n| | Time | Ratio | Cores busy | Peak memory |\n|---|--:|--:|--:|--:|")
    first = None
    for name in jobs:
        cost = sorted(turn[name] for turn in turns)[runs // 2]
        first = first or cost.seconds
        print(
            f"| {name} | {cost.seconds:.2f} s | {cost.seconds / first:.2f} "
            f"| {cost.cores:.2f} | {cost.megabytes:.0f} MB |",
            flush=True,
        )


def kernkit(*arguments: object) -> list[Command]:
    return [[BUILD / "kernkit", "analyze", *arguments]]


def peer_job(program: Path, traces: Path) -> list[Command]:
    """Any other peer is given the folder as its one argument."""
    if "clangbuildanalyzer" in program.name.lower():
        return [[program, "--all", traces, "capture.bin"], [program, "--analyze", "capture.bin"]]
    if program.name == "kernkit":
        return [[program, "analyze", traces]]
    return [[program, traces]]


def write_copies(name: str, files: Sequence[Path], copies: int) -> Path:
    """Each copy has more spaces before its first event, since equal traces count once."""
    folder = SCRATCH / name
    for copy in range(copies):
        (folder / str(copy)).mkdir(parents=True)
        for file in files:
            with file.open("rb") as source, (folder / str(copy) / file.name).open("wb") as target:
                target.write(source.read(4096).replace(b"[", b"[" + b" " * copy, 1))
                shutil.copyfileobj(source, target)
    return folder


def describe(files: Sequence[Path]) -> str:
    return f"{len(files)} traces, {sum(file.stat().st_size for file in files) / 1e9:.2f} GB"


def measure_whole_job(traces: Path, files: list[Path], peers: list[Path], runs: int) -> None:
    packed = SCRATCH / "zstd"
    packed.mkdir()
    subprocess.run(["zstd", "-1", "-q", "--output-dir-flat", packed, *files], check=True)
    compare(
        f"From traces to report: {describe(files)}",
        {
            "kernkit": kernkit(traces),
            "bare read": [[BUILD / "bare_read", *files]],
            **{str(peer): peer_job(peer, traces) for peer in peers},
            "kernkit, JSON report": kernkit(traces, "--format=json"),
            "kernkit, portable scan": [["env", "KERNKIT_SIMD=portable", *kernkit(traces)[0]]],
            "kernkit, zstd input": kernkit(packed),
        },
        runs,
    )


def measure_scaling(files: list[Path], runs: int) -> None:
    by_size = sorted(files, key=lambda file: file.stat().st_size)
    # Ten copies of these still fit in the page cache.
    smallest = by_size[: len(by_size) // 3 + 1]
    compare(
        f"Ten times the input: {describe(smallest)}",
        {
            "once": kernkit(write_copies("once", smallest, 1)),
            "ten copies": kernkit(write_copies("tenfold", smallest, 10)),
        },
        runs,
    )

    granularity.coarsen(by_size[0], {500: SCRATCH / "small.json"})
    small = write_copies("small", [SCRATCH / "small.json"], SMALL_FILES)
    small_size = (SCRATCH / "small.json").stat().st_size
    for title, path in [
        (f"One trace of {by_size[-1].stat().st_size / 1e6:.0f} MB", by_size[-1]),
        (f"{SMALL_FILES} traces of {small_size / 1e3:.0f} kB", small),
    ]:
        compare(
            title, {"all cores": kernkit(path), "one thread": kernkit(path, "--threads=1")}, runs
        )


def measure_snapshot(traces: Path, runs: int) -> None:
    """The questions are about the costliest family and template, whichever those are."""
    snapshot = SCRATCH / "build.db"
    report = builds.kernkit_json("analyze", traces, "--save", snapshot)
    program = BUILD / "kernkit"
    compare(
        f"A snapshot of {snapshot.stat().st_size / 1e6:.0f} MB",
        {
            "analyze, from the traces": kernkit(traces),
            "analyze --save": kernkit(traces, "--save", "again.db"),
            "analyze": kernkit(snapshot),
            "analyze, HTML": kernkit(snapshot, "--format=html"),
            "why, a family": [[program, "why", report["families"][0]["name"], snapshot]],
            "why, a template": [[program, "why", report["templates"][0]["name"], snapshot]],
            "diff": [[program, "diff", snapshot, "again.db"]],
        },
        runs,
    )


def measure_size(paths: list[Path], peers: list[Path], runs: int) -> None:
    SCRATCH.mkdir(parents=True, exist_ok=True)
    for path in paths:
        title = f"{path.name}, {path.stat().st_size / 1e6:,.0f} MB"
        compare(title, libraries.jobs(path.resolve(), peers, SCRATCH), runs)
    shutil.rmtree(SCRATCH)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument(
        "peers", metavar="PEER", nargs="*", type=Path, help="the path of a program to compare with"
    )
    parser.add_argument(
        "--traces", type=Path, help="a folder of plain traces to use instead of the corpus"
    )
    parser.add_argument(
        "--gigabytes", type=float, default=2, help="the least size of the corpus (default 2)"
    )
    parser.add_argument("--runs", type=int, default=3, help="timed runs of each job (default 3)")
    parser.add_argument(
        "--granularity",
        action="store_true",
        help="show instead what coarser traces do to the rankings",
    )
    parser.add_argument(
        "--size",
        metavar="LIBRARY",
        type=Path,
        action="append",
        help="time instead `kernkit size` on a library; may be repeated",
    )
    parser.add_argument(
        "--projects",
        metavar="FOLDER",
        nargs="+",
        type=Path,
        help="try the advice and `fix` on these projects instead; a PEER is clang-include-cleaner",
    )
    parser.add_argument("--compiler", default="clang++", help=argparse.SUPPRESS)
    parser.add_argument("--trial", choices=TRIALS, help="run another benchmark instead")
    parser.add_argument(
        "--only",
        default="",
        help="with --trial, the projects or rules with this in their names; "
        "for docs, overhead and headers, their folder; "
        "for hta and profiler-cost, a Python with HTA or PyTorch",
    )
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    if options.projects:
        builds.reset_scratch()
        projects.compare(options.projects, next(iter(options.peers), None))
        return
    if options.trial:
        builds.reset_scratch()
        TRIALS[options.trial](options.compiler, options.runs, options.only)
        return
    if options.size:
        measure_size(options.size, [peer.resolve() for peer in options.peers], options.runs)
        return

    traces = (options.traces or BUILD / "bench" / "traces").resolve()
    if not options.traces:
        corpus.build(traces, int(options.gigabytes * 1e9), options.compiler, BUILD / "kernkit-shim")
    files = sorted(traces.glob("*.json"))
    if not files:
        raise SystemExit(f"{traces} has no .json files")
    shutil.rmtree(SCRATCH, ignore_errors=True)
    SCRATCH.mkdir(parents=True)
    if options.granularity:
        granularity.compare(files, BUILD / "kernkit", SCRATCH)
    else:
        measure_whole_job(traces, files, [peer.resolve() for peer in options.peers], options.runs)
        measure_snapshot(traces, options.runs)
        measure_scaling(files, options.runs)
    shutil.rmtree(SCRATCH)


if __name__ == "__main__":
    main()
