"""Real GPU profiles that are not part of the repository. KERNKIT_CORPUS names their folder."""

import gzip
import json
import os
from pathlib import Path

import pytest

from support.gpu import advise, compare, pick

CORPUS = Path(os.environ.get("KERNKIT_CORPUS", "")).resolve() / "gpu"
pytestmark = pytest.mark.skipif(
    "KERNKIT_CORPUS" not in os.environ, reason="KERNKIT_CORPUS is not set"
)

VERDICTS = {
    "launch-bound": "trace_without h100_bert mi300_bert b200_eager mi250_minitoy",
    "gpu-bound": "mi300_resnet h100_qwen ns_resolution mi210 h100_2gpu rocprofv3_908 kernel_trace",
    "host-bound": "alexnet event_sync negative_queue",
    "already-graphed": "trace_with_ sglang_decode_graph vllm_piecewise sglang_decode_capture",
    "no-gpu-work": "cupti_profiler rank_non_gpu hip_runtime_trace memory_copy_trace",
}


def find(stem):
    (path,) = CORPUS.glob(f"*/{stem}*")
    return path


def spans(stem, *categories):
    events = json.loads(gzip.decompress(find(stem).read_bytes()))["traceEvents"]
    return sorted((e for e in events if e.get("cat") in categories), key=lambda e: e["ts"])


@pytest.mark.parametrize(
    "stem, verdict", [(stem, key) for key, stems in VERDICTS.items() for stem in stems.split()]
)
def test_verdicts(stem, verdict):
    assert advise(find(stem))["verdict"] == verdict


def test_the_prediction_contains_the_real_replay():
    report = advise(find("trace_without"))
    low, high = pick(report["predicted_period_us"], "low high")
    assert pick(report["step"], "ops period_us") == (36, pytest.approx(2430, rel=0.05))
    assert low <= 902 <= high <= 1.5 * low


def test_the_real_speed_up():
    report = compare(find("trace_without"), find("trace_with_"))
    assert pick(report, "speedup same_work") == (pytest.approx(2.7, rel=0.1), True)


@pytest.mark.parametrize("stem", ["trace_without", "mi300_resnet", "ns_resolution", "negative"])
def test_steps_agree_with_the_profilers_own_marks(stem):
    marks = [e for e in spans(stem, "user_annotation") if e["name"].startswith("ProfilerStep#")]
    calls = spans(stem, "cuda_runtime", "cuda_driver")
    start, end = marks[1]["ts"], marks[1]["ts"] + marks[1]["dur"]
    ids = {call["args"]["correlation"] for call in calls if start <= call["ts"] < end}
    ops = spans(stem, "kernel", "gpu_memcpy", "gpu_memset")
    assert advise(find(stem))["step"]["ops"] == sum(op["args"]["correlation"] in ids for op in ops)


@pytest.mark.parametrize("stem", ["alexnet", "b200", "mi300_resnet", "negative", "vllm"])
def test_totals_equal_a_plain_sweep(stem):
    ops = spans(stem, "kernel", "gpu_memcpy", "gpu_memset")
    busy = end = 0
    for op in ops:
        busy += max(op["ts"] + op["dur"] - max(end, op["ts"]), 0)
        end = max(end, op["ts"] + op["dur"])
    expected = (len(ops), sum(op["cat"] == "kernel" for op in ops), pytest.approx(busy, abs=2))
    assert pick(advise(find(stem)), "ops kernels gpu_us") == expected
