"""What a coarser granularity does to the rankings.

Spans are dropped from traces of granularity 1, as clang would have dropped them. Compiling again
would add the noise of the machine to the effect that is to be measured.
"""

import json
import re
import subprocess
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Iterator

GRANULARITIES_US = [10, 20, 50, 100, 200, 500]
RANKINGS = {"families": "self_us", "headers": "total_us", "function_families": "self_us"}
TOP = 10

EVENT_START = b'{"pid":'
DURATION = re.compile(rb'"dur":(\d+),"name":"(?!Total )')
HEADER_MARK = re.compile(rb'"ts":(\d+),"cat":"Source","ph":"([be])"')

Ranking = dict[str, int]


def pieces_of(path: Path) -> Iterator[bytes]:
    """The file, cut before each event. In a string the quote would be escaped."""
    rest = b""
    with path.open("rb") as file:
        while chunk := file.read(1 << 24):
            *whole, rest = (rest + chunk).split(EVENT_START)
            yield from whole
    yield rest


def coarsen(path: Path, targets: dict[int, Path]) -> None:
    with ExitStack() as stack:
        outputs = {
            least: stack.enter_context(target.open("wb")) for least, target in targets.items()
        }
        begin, begin_us = b"", 0
        for index, piece in enumerate(pieces_of(path)):
            text, duration_us = EVENT_START + piece if index else piece, max(targets)
            if found := DURATION.search(piece, 0, 100):
                duration_us = int(found[1])
            elif (found := HEADER_MARK.search(piece, 0, 100)) and found[2] == b"b":
                begin, begin_us = text, int(found[1])
                continue
            elif found:
                text, duration_us = begin + text, int(found[1]) - begin_us
            for least, output in outputs.items():
                if duration_us >= least:
                    output.write(text)


def rankings_of(kernkit: Path, files: list[Path]) -> dict[str, Ranking]:
    result = subprocess.run(
        [kernkit, "analyze", "--format=json", *files], capture_output=True, check=True
    )
    report = json.loads(result.stdout)
    return {
        key: {row["name"]: row[measure] for row in report[key]} for key, measure in RANKINGS.items()
    }


def agreement(truth: Ranking, seen: Ranking) -> str:
    """How many of the true leaders are still leaders, and the worst error in one's time."""
    leaders = list(truth)[:TOP]
    kept = len(set(leaders) & set(list(seen)[:TOP]))
    error = max(abs(seen.get(name, 0) / truth[name] - 1) for name in leaders)
    return f"{kept} of {len(leaders)}, {error:.0%}"


def compare(files: list[Path], kernkit: Path, scratch: Path) -> None:
    targets = [
        {least: scratch / f"{least}-{file.name}" for least in GRANULARITIES_US} for file in files
    ]
    with ProcessPoolExecutor() as pool:
        list(pool.map(coarsen, files, targets))
    truth, whole_size = rankings_of(kernkit, files), sum(file.stat().st_size for file in files)
    print(f"Of the top {TOP} at granularity 1: how many stay, and the worst error in their time\n")
    print(
        "| Granularity | Size | "
        + " | ".join(RANKINGS)
        + " |\n"
        + "|--:" * (2 + len(RANKINGS))
        + "|"
    )
    for least in GRANULARITIES_US:
        coarse = [target[least] for target in targets]
        seen, size = rankings_of(kernkit, coarse), sum(file.stat().st_size for file in coarse)
        cells = [agreement(truth[key], seen[key]) for key in RANKINGS]
        print(f"| {least} µs | {size / whole_size:.0%} | {' | '.join(cells)} |")
