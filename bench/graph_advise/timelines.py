"""Times `kernkit graph advise` on generated profiles: large ones, and ever more operations."""

import contextlib
import functools
import random
import sqlite3
import subprocess
import time
from pathlib import Path
from typing import Callable, Iterator, NamedTuple

import builds

GIGABYTE = 10**9
STEP_OPS = 16 + 32 * 12
KERNEL = (
    "void at::native::vectorized_elementwise_kernel<4, at::native::Functor%d<float>, "
    "std::array<char*, 2ul> >(int, at::native::Functor<float>, std::array<char*, 2ul>)"
)

# PyTorch's own layout. The fields of each are a name, a time and an id.
HOST = """  {
    "ph": "X", "cat": "%s", "name": "%%s", "pid": 237, "tid": 237,
    "ts": %%d.107, "dur": %s,
    "args": {
      %s: %%d
    }
  },
"""
FRAME = HOST % ("python_function", "18.731", '"Python parent id": 1, "Ev Idx": 1988, "Python id"')
OPERATOR = HOST % ("cpu_op", "12.891", '"Record function id": 0, "Ev Idx": 0, "External id"')
LAUNCH = HOST % ("cuda_runtime", "4.268", '"External id": 9, "cbid": 211, "correlation"')
WORK = """  {
    "ph": "X", "cat": "kernel", "name": "%s", "pid": 0, "tid": 7,
    "ts": %d.076, "dur": 4.992,
    "args": {
      "External id": 9, "queued": 0, "device": 0, "context": 1, "stream": 7, "correlation": %d,
      "registers per thread": 36, "shared memory": 0, "blocks per SM": 15.238095,
      "warps per SM": 60.952381, "grid": [1280, 1, 1], "block": [128, 1, 1],
      "est. achieved occupancy %%": 100
    }
  },
"""
FLOW = """  {
    "ph": "%s", "pid": 0, "tid": 7, "ts": %d.076, "id": %d,
    "cat": "ac2g", "name": "ac2g", "bp": "e"
  },
"""
DISPATCH = (
    '{"size":184,"kind":11,"operation":2,"thread_id":908,"correlation_id":{"internal":%d,'
    '"external":0},"start_timestamp":%d000,"end_timestamp":%d000,"dispatch_info":{"size":72,'
    '"agent_id":{"handle":37946},"queue_id":{"handle":16},"kernel_id":%d,"dispatch_id":43915,'
    '"private_segment_size":520,"group_segment_size":37664,"workgroup_size":{"x":256,"y":1,"z":1},'
    '"grid_size":{"x":256,"y":1,"z":1}},"stream_id":{"handle":0}},'
)
TITLES = "Kind,Agent_Id,Queue_Id,Kernel_Name,Correlation_Id,Start_Timestamp,End_Timestamp\n"


class Op(NamedTuple):
    id: int
    kernel: int
    time: int


class Layout(NamedTuple):
    opening: str
    text: Callable[[Op], str]
    closing: str


def model() -> Iterator[int]:
    """A head of 16 kernels and 32 layers of 12, for ever."""
    while True:
        yield from [*range(12, 28), *[*range(12)] * 32]


def noisy() -> Iterator[int]:
    chance = random.Random(1)
    for kernel in model():
        yield from [kernel, chance.randrange(100, 200)] if chance.random() < 0.01 else [kernel]


def shuffled() -> Iterator[int]:
    chance = random.Random(1)
    while True:
        yield chance.randrange(20)


def pytorch(frames: int) -> Layout:
    def text(op: Op) -> str:
        stack = "".join(
            FRAME % (f"model.py({depth}): forward", op.time, op.id) for depth in range(frames)
        )
        return (
            stack
            + OPERATOR % ("aten::add", op.time + 1, op.id) * (frames > 0)
            + LAUNCH % ("cudaLaunchKernel", op.time + 2, op.id)
            + FLOW % ("s", op.time + 2, op.id)
            + WORK % (KERNEL % op.kernel, op.time + 8, op.id)
            + FLOW % ("f", op.time + 8, op.id)
        )

    return Layout('{\n  "schemaVersion": 1,\n  "traceEvents": [\n', text, "  {}\n  ]\n}\n")


def table(name: str) -> Layout:
    row = f'"KERNEL_DISPATCH",1,1,"{name}",%d,%d000,%d000\n'
    return Layout(TITLES, lambda op: row % (op.kernel, op.id, op.time, op.time + 5), "")


LAYOUTS = {
    "PyTorch, with stacks": pytorch(12),
    "PyTorch, GPU only": pytorch(0),
    "rocprofv3 JSON": Layout(
        '{"rocprofiler-sdk-tool":[{"buffer_records":{"kernel_dispatch":[',
        lambda op: DISPATCH % (op.id, op.time, op.time + 5, op.kernel),
        "{}]}}]}",
    ),
    "rocprofv3 CSV": table(KERNEL),
}


def generate(layout: Layout, kernels: Iterator[int], ops: int = 10**9) -> Path:
    """Stops at a gigabyte, if that comes first."""
    path, size = builds.SCRATCH / "profile", 0
    with path.open("w") as file:
        file.write(layout.opening)
        for index, kernel in zip(range(ops), kernels):
            size += file.write(layout.text(Op(index + 1, kernel, 919730261152 + 20 * index)))
            if size >= GIGABYTE:
                break
        file.write(layout.closing)
    return path


def generate_export() -> Path:
    """Nsight's tables, as wide as it writes them, with a launch and a range for each kernel."""
    path = builds.SCRATCH / "profile"
    numbers = "WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 4600000)"
    start, process = "155360295935 + 20000 * i", 1 << 48 | 111 << 24
    others = ", ".join(f"{column * 100} AS c{column}" for column in range(30))
    tables = {
        "StringIds": "i AS id, 'name' || i AS value FROM n LIMIT 29",
        "CUPTI_ACTIVITY_KIND_KERNEL": f"{start} + 8000 AS start, {start} + 13000 AS end, "
        f"{process} AS globalPid, i + 1 AS correlationId, 1280 AS gridX, {others}, "
        f"iif(i % {STEP_OPS} < 16, 12 + i % {STEP_OPS}, (i % {STEP_OPS} - 16) % 12) "
        "AS demangledName FROM n",
        "CUPTI_ACTIVITY_KIND_RUNTIME": f"{start} + 2000 AS start, {start} + 6000 AS end, "
        f"{process + 111} AS globalTid, i + 1 AS correlationId, 28 AS nameId FROM n",
        "NVTX_EVENTS": f"{start} AS start, {start} + 7000 AS end, {process + 111} AS globalTid, "
        "'aten::add, op_id = ' || i AS text FROM n",
    }
    with contextlib.closing(sqlite3.connect(path)) as database:
        for name, columns in tables.items():
            database.execute(f"CREATE TABLE {name} AS {numbers} SELECT {columns}")
    return path


def cost(*command: object) -> tuple[float, float]:
    """Seconds and megabytes."""
    usage, start = builds.SCRATCH / "usage", time.perf_counter()
    timed = ["/usr/bin/time", "-o", usage, "-f", "%M", *command]
    subprocess.run([str(argument) for argument in timed], stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start, int(usage.read_text()) * 1024 / 1e6


def measure(path: Path, step_ops: int, runs: int) -> tuple[int, float, float, float]:
    """The operations, then medians: kernkit's seconds and megabytes, and a bare read's seconds."""
    report = builds.kernkit_json("graph", "advise", path)
    if abs((report["step"] or {"ops": 0})["ops"] - step_ops) > step_ops / 50:
        raise SystemExit(f"The step should have {step_ops} operations: {report['step']}")
    turns = [
        (
            cost(builds.BUILD / "kernkit", "graph", "advise", path),
            cost(builds.BUILD / "bare_read", path),
        )
        for _ in range(runs)
    ]
    ours, bare = (sorted(column)[runs // 2] for column in zip(*turns))
    path.unlink()
    return report["ops"], ours[0], ours[1], bare[0]


def measure_formats(runs: int, only: str) -> None:
    print("| Profile | Size | Operations | Time | Bare read | Ratio | Peak memory |")
    print("|---|" + "--:|" * 6)
    makers: dict[str, Callable[[], Path]] = {
        name: functools.partial(generate, layout, model()) for name, layout in LAYOUTS.items()
    }
    for name, make in (makers | {"Nsight Systems": generate_export}).items():
        if only in name:
            path = make()
            size = path.stat().st_size / GIGABYTE
            ops, seconds, megabytes, bare = measure(path, STEP_OPS, runs)
            print(
                f"| {name} | {size:.2f} GB | {ops:,} | {seconds:.2f} s | {bare:.2f} s "
                f"| {seconds / bare:.1f} | {megabytes:.0f} MB |",
                flush=True,
            )


def measure_scaling(runs: int) -> None:
    sizes = [40_000, 400_000, 4_000_000]
    print("\n| Time an operation, of | " + " | ".join(f"{size:,}" for size in sizes) + " |")
    print("|---|" + "--:|" * len(sizes))
    for name, kernels, step_ops in [
        ("Steps", model, STEP_OPS),
        ("Steps with 1% of strays", noisy, STEP_OPS),
        ("No repeat", shuffled, 0),
    ]:
        times = [
            measure(generate(table("k%d"), kernels(), size), step_ops, runs)[1] / size
            for size in sizes
        ]
        print(f"| {name} | " + " | ".join(f"{t * 1e9:.0f} ns" for t in times) + " |", flush=True)


def compare(_compiler: str, runs: int, only: str) -> None:
    if only != "scaling":
        measure_formats(runs, only)
    if only in "scaling":
        measure_scaling(runs)
