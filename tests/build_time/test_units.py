"""Which traces make one unit, and what is missing from a build tree."""

import gzip
import json
import os
from pathlib import Path

import pytest

from support.programs import analyze, by_name, kernkit, names, rules, span, write
from support.programs import write_events, write_trace

AMD_PASS = span("AMDGPUPromoteAllocaPass", 600, 5, "f")
HIP_HEADER = span("Source", 5, 50, "/llvm/include/__clang_hip_runtime_wrapper.h")


def archs_by_unit(report):
    return {unit["name"]: names(unit["archs"]) for unit in report["units"]}


@pytest.mark.parametrize("source", ["m.hip", None])
@pytest.mark.parametrize(
    "device",
    [
        "o/m.hip-gfx90a.json",
        "o/m-gfx90a.json",
        "tmp/m-1f2e3d/m-gfx90a.json",
        "o/m-hip-amdgcn-amd-amdhsa-gfx90a.json",
    ],
)
def test_a_device_pass_joins_its_host_pass(device, source):
    write_trace("o/m.hip.json", source=source)
    write_trace("o/n.hip.json", source=source and "n.hip")
    write_trace(device, source=source, length=3000)
    report = analyze(".")
    assert [(arch["name"], arch["total_us"]) for arch in report["units"][0]["archs"]] == [
        ("host", 1000),
        ("gfx90a", 3000),
    ]
    assert report["units"][0]["name"].endswith("m.hip")
    assert (report["totals"]["traces"], report["totals"]["units"]) == (3, 2)


def test_sources_with_one_name_stay_apart():
    for folder in "xy":
        write_trace(f"{folder}/s.cpp.json", source=f"{folder}/s.cpp")
        write_trace(f"{folder}/s.cpp-gfx90a.json", source=f"{folder}/s.cpp")
    assert archs_by_unit(analyze(".")) == {
        "x/s.cpp": ["host", "gfx90a"],
        "y/s.cpp": ["host", "gfx90a"],
    }


def test_a_source_in_two_targets_is_two_units():
    for target in ["fast", "safe"]:
        write_trace(f"CMakeFiles/{target}.dir/s.cpp.json", source="/p/s.cpp")
    assert names(analyze(".")["units"]) == ["/p/s.cpp [fast]", "/p/s.cpp [safe]"]


def test_pass_names_correct_or_complete_a_files_name():
    write_trace("a.json", AMD_PASS)
    write_trace(
        "b-gfx90a.json",
        span("RunPass", 600, 5, "X86 DAG->DAG Instruction Selection"),
        source="b.cpp",
    )
    assert archs_by_unit(analyze(".")) == {"a.cpp": ["amdgpu"], "b.cpp": ["host"]}


def test_a_file_reached_twice_counts_once():
    write_trace("build/a.json")
    os.symlink("a.json", "build/link.json")
    os.symlink("..", "build/loop")
    write("build/a.json.gz", gzip.compress(Path("build/a.json").read_bytes()))
    assert analyze("build", "build/a.json", "./build/")["totals"]["traces"] == 1


def test_cmakes_compiler_checks_are_not_part_of_the_build():
    write_trace("CMakeFiles/t.dir/a.cpp.json")
    write_trace("CMakeFiles/3.25.1/CompilerIdCXX/CMakeCXXCompilerId.json", source="id.cpp")
    write("CMakeFiles/CMakeScratch/TryCompile-x/CMakeFiles/cmTC.dir/t.o", "")
    report = analyze(".")
    assert (names(report["units"]), report["findings"]) == (["a.cpp"], [])


def test_objects_with_no_trace_are_listed():
    write_trace("o/a.cpp.json")
    write_trace("traces/c.cpp.json", source="c.cpp")
    for name in ["o/a.cpp.o", "o/b.cpp.o", "o/c.cpp.o", "other/a.cpp.o"]:
        write(name, b"\x7fELF")
    report = analyze(".")
    assert report["missing"]["objects"] == ["o/b.cpp.o", "other/a.cpp.o"]
    assert "-ftime-trace" in report["findings"][0]["message"]


def test_a_host_pass_of_hip_alone_is_reported():
    write_trace("a.json", HIP_HEADER)
    write_trace("b.json", HIP_HEADER, source="b.cpp")
    write_trace("b-gfx90a.json", HIP_HEADER, source="b.cpp")
    report = analyze(".")
    assert report["missing"]["device_passes"] == [{"unit": "a.cpp", "archs": []}]
    assert "-Xarch_" in report["findings"][0]["message"]


def test_the_compilation_database_names_sources_and_missing_architectures(own_folder):
    write_trace("o/a.hip.json", source=None)
    write_trace("o/a.hip-gfx90a.json", source=None)
    command = "hipcc --offload-arch=gfx90a,gfx942 -o o/a.hip.o -c '../my src/a.hip'"
    write(
        "compile_commands.json",
        json.dumps([{"directory": str(own_folder), "file": "../my src/a.hip", "command": command}]),
    )
    source = str(own_folder.parent / "my src/a.hip")
    assert analyze(".")["missing"]["device_passes"] == [{"unit": source, "archs": ["gfx942"]}]


def test_a_stale_trace_is_counted_with_a_warning():
    for name in "ab":
        write(f"{name}.cpp", "")
        write_trace(f"build/{name}.json", source=f"{name}.cpp")
    os.utime("build/a.json", (1e9, 1e9))
    report = analyze("build")
    assert (rules(report), report["missing"]["stale_units"]) == (["stale-trace"], ["a.cpp"])
    assert by_name(report["units"])["a.cpp"]["total_us"] == 1000


def test_a_device_pass_that_generates_no_code_is_reported():
    write_trace("k.json", source="k.hip", length=100_000)
    write_trace("k-hip-amdgcn-amd-amdhsa-gfx90a:xnack+.json", source=None, length=100_000)
    report = analyze(".")
    assert archs_by_unit(report) == {"k.hip": ["host", "gfx90a:xnack+"]}
    assert rules(report) == ["no-device-codegen"]


def test_a_trace_that_two_jobs_of_a_record_name_counts_once():
    write_trace("t/a/host.json")
    jobs = [{"source": source, "arch": "host", "trace": "host.json"} for source in ["/a", "/b"]]
    record = {"schema": 1, "kind": "compile", "sources": ["/a", "/b"], "jobs": jobs}
    write("t/a/command.json", json.dumps({"kernkit_command": record}))
    assert archs_by_unit(analyze("t")) == {"/a": ["host"]}


def test_brackets_in_a_source_path_are_not_taken_for_a_variant():
    source = "/p/v2 [old]/s.hip"
    for target in ["fast", "safe"]:
        write_trace(f"b/CMakeFiles/{target}.dir/s.hip.json", HIP_HEADER, source=source)
    kernkit("analyze", "b", "--save", "b.kernkit")
    page = kernkit("analyze", "b.kernkit", "--format", "html").stdout
    for report in [analyze("b"), analyze("b.kernkit")]:
        assert names(report["units"]) == [f"{source} [fast]", f"{source} [safe]"]
        assert "2 units (`s.hip`, `s.hip`)" in report["findings"][0]["message"]
    assert "/p/v2 [old]/<b>s.hip</b> [fast]" in page


def test_both_jobs_of_a_module_are_one_unit():
    write_events("o/m.json", [span("Frontend", 0, 500), span("ExecuteCompiler", 0, 600)])
    write_trace("o/m.cppm.json", source="m.cppm")
    [unit] = analyze("o")["units"]
    assert (unit["name"], unit["total_us"]) == ("m.cppm", 1600)
