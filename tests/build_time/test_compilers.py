"""Traces that real compilers write when the user asks for them."""

import json
import os
from pathlib import Path

import pytest

from support import reference
from support.compilers import BARE_FLAGS, BARE_HIP, KERNEL, PLAIN, TWO_ARCHS, clang, nvcc
from support.programs import analyze, by_name, names, need, rules, run, write

pytestmark = pytest.mark.slow


# 14 records a header as one event, and 19 as a begin and an end.
@pytest.mark.parametrize(
    "version",
    [14, pytest.param(15, marks=pytest.mark.full), 19, pytest.param(22, marks=pytest.mark.full)],
)
def test_clangs_figures_match_the_reference(version):
    write("inc/a.h", "#include <map>\n#include <string>\n")
    write("a.cpp", '#include "inc/a.h"\nint f(std::map<std::string, int> &m) { return m["a"]; }\n')
    run(clang(version), "-O2", "-c", "a.cpp", "-ftime-trace", "-ftime-trace-granularity=1")
    traces = [json.loads(Path("a.json").read_text())["traceEvents"]]
    report = analyze(".")

    assert [report["totals"][key] for key in ["compile_us", "frontend_us", "backend_us"]] == [
        reference.total(traces, name) for name in ["ExecuteCompiler", "Frontend", "Backend"]
    ]
    # Self times are left out: which of two spans with equal times encloses the other is open.
    for key, expected in [
        ("templates", reference.templates(traces)),
        ("headers", reference.rows(traces, {"Source"}, os.path.normpath)),
    ]:
        assert {name: row[:2] for name, row in reference.as_reported(report[key]).items()} == {
            name: row[:2] for name, row in expected.items()
        }
    assert sum(row["codegen_us"] for row in report["functions"]) == reference.total(
        traces, "OptFunction"
    )
    header = next(row for row in report["headers"] if row["name"].endswith("/map"))
    assert header["chains"][0]["via"] == ["inc/a.h"]
    assert not [name for name in names(report["functions"]) if name.startswith("_Z")]
    assert by_name(report["function_families"])["f"]["optimize_us"] > 0
    assert (names(report["units"]), report["findings"]) == (["a.cpp"], [])


def test_the_device_traces_that_clang_15_writes_to_tmpdir_join_their_unit(own_folder):
    write("m.hip", BARE_HIP)
    os.mkdir("tmp")
    run(
        clang(15),
        *BARE_FLAGS,
        *TWO_ARCHS,
        "-c",
        "m.hip",
        "-o",
        "m.hip.o",
        "-ftime-trace",
        env={"TMPDIR": str(own_folder / "tmp")}
    )
    [unit] = analyze(".")["units"]
    assert names(unit["archs"]) == ["host", "gfx90a", "gfx908"]


def test_concatenated_traces_are_one_unit():
    write("m.hip", BARE_HIP)
    text = run(
        clang(19), *BARE_FLAGS, *TWO_ARCHS, "-O2", "-c", "m.hip", "-Xclang", "-ftime-trace=-"
    ).stdout
    report = analyze(write("all.out", text))
    assert (report["totals"]["units"], names(report["archs"])) == (1, ["host", "amdgpu"])


def test_llds_trace_is_a_link_with_its_lto_work():
    write("a.cpp", PLAIN + "int main() { return use(); }\n")
    need("ld.lld-19")
    run(
        clang(19),
        "-O2",
        "-flto=thin",
        "-fuse-ld=lld-19",
        "a.cpp",
        "-o",
        "app",
        "-Wl,--time-trace,--time-trace-granularity=0",
    )
    traces = [json.loads(Path("app.time-trace").read_text())["traceEvents"]]
    report = analyze(".")
    assert report["links"] == [
        {"name": "app", "total_us": reference.total(traces, "ExecuteLinker")}
    ]
    assert (report["units"], "main" in names(report["functions"])) == ([], True)


def test_nvccs_trace_and_table_make_one_unit():
    write("k.cu", KERNEL)
    run(
        nvcc(),
        "-c",
        "k.cu",
        "-o",
        "k.cu.o",
        "-gencode=arch=compute_80,code=sm_80",
        "-gencode=arch=compute_90,code=compute_90",
        "--time",
        "t.csv",
        *(["--fdevice-time-trace=-"] if "device-time-trace" in run("nvcc", "--help").stdout else [])
    )
    rows = [line.split(" , ") for line in Path("t.csv").read_text().splitlines()[1:]]
    report = analyze(".")
    assert (names(report["units"]), names(report["archs"])) == (
        ["k.cu"],
        ["host", "compute_90", "sm_80"],
    )
    assert report["totals"]["compile_us"] == pytest.approx(
        sum(float(row[-2]) * 1000 for row in rows), rel=0.001
    )
    if rules(report) != ["nvcc-no-trace"]:
        assert by_name(report["templates"])["twice<float>(float *)"]["passes"] == 2
        assert by_name(report["functions"])["void twice<float>(float*)"]["codegen_us"] > 0
