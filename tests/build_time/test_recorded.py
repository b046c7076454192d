"""Real traces of the project's own examples, which need no compiler here.

tests/data/traces/record makes them. Expected figures come from support/reference.py.
"""

import json
import os
import random
import subprocess

import pytest

from support import reference
from support.programs import ROOT, analyze, by_name, figures, names, write

TRACES = ROOT / "tests/data/traces"


def events_of(path):
    text = subprocess.run(["zstd", "-dc", path], capture_output=True, check=True).stdout
    return json.loads(text)["traceEvents"]


def counts_and_totals(rows):
    return {name: row[:2] for name, row in rows.items()}


@pytest.mark.parametrize("compiler, count", [("clang", 1), ("hipcc", 9)])
def test_clangs_figures_match_the_reference(compiler, count):
    traces = [events_of(path) for path in (TRACES / compiler).rglob("*.json.zst")]
    report = analyze(TRACES / compiler)
    assert (len(traces), report["totals"]["traces"], report["skipped"]) == (count, count, [])
    assert [report["totals"][key] for key in ["compile_us", "frontend_us", "backend_us"]] == [
        reference.total(traces, name) for name in ["ExecuteCompiler", "Frontend", "Backend"]
    ]
    assert counts_and_totals(reference.as_reported(report["templates"])) == counts_and_totals(
        reference.templates(traces)
    )
    headers = reference.rows(traces, {"Source"}, os.path.normpath)
    assert sorted(row["total_us"] for row in report["headers"]) == sorted(
        total for _, total, _ in headers.values()
    )
    assert [name for name in names(report["functions"]) if name.startswith("_Z")] == []


def test_a_hip_profile_has_every_architecture_of_every_unit():
    units = by_name(analyze(TRACES / "hipcc")["units"])
    assert sorted(os.path.basename(name) for name in units) == sorted(
        os.listdir(ROOT / "examples/tiled-kernels/src")
    )
    for name, unit in units.items():
        [folder] = (TRACES / "hipcc/traces").glob(f"{os.path.basename(name)}-*")
        assert {arch["name"]: arch["total_us"] for arch in unit["archs"]} == {
            arch: reference.total([events_of(folder / f"{arch}.json.zst")], "ExecuteCompiler")
            for arch in ["host", "gfx90a", "gfx908"]
        }


def test_nvccs_trace_joins_its_table():
    report = analyze(TRACES / "nvcc")
    [unit] = report["units"]
    assert (unit["name"], names(unit["archs"])) == ("series.cu", ["host", "sm_80", "sm_90"])
    rows = [line.split(" , ") for line in (TRACES / "nvcc/steps.csv").read_text().splitlines()[1:]]
    table_us = sum(float(row[-2]) * 1000 for row in rows)
    assert report["totals"]["compile_us"] == pytest.approx(table_us, rel=0.001)
    kernels = {name for name in names(report["functions"]) if "series<" in name}
    assert kernels == {f"void series<{seed}>(float*)" for seed in range(3)}


@pytest.mark.parametrize("pattern", ["hipcc/*/gemm_f32*/gfx90a.json.zst", "nvcc/*.json.zst"])
def test_a_shuffled_trace_gives_the_same_figures(pattern):
    [path] = TRACES.glob(pattern)
    events = events_of(path)
    expected = figures(analyze(write("a.json", json.dumps(events))))
    random.Random(1).shuffle(events)
    shuffled = json.dumps(events, indent=1, sort_keys=True)
    assert figures(analyze(write("a.json", shuffled))) == expected
