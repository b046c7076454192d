"""Kernel families: their whole cost, their axes, and the advice on them. Times are in seconds."""

import os

import pytest

from support import gpu
from support.builds import S, code, function, header, write_log, write_manifest
from support.compilers import full, hip_compiler, nvcc
from support.programs import (
    analyze,
    answer,
    by_name,
    compact,
    kernkit,
    names,
    profile,
    rules,
    span,
    write,
    write_events,
)

ATTEND = """template <typename T, int HEAD>
__global__ void attend(T *values) { *values *= HEAD; }
"""
DISPATCH = """#include "attend.cuh"
template <typename U, int N> void launch(U *values) { attend<U, N><<<1, 64>>>(values); }
#define CASE(size) case size: launch<scalar_t, size>(values); break;
void run(int head) {
    AT_DISPATCH_FLOATING_TYPES(type, "run", [&] {
        switch (head) {
            CASE(64)
            CASE(128)
        }
    });
}
"""
# The back end's time for each instance.
INSTANCES = {("float", 64): 1, ("float", 128): 2, ("double", 64): 3, ("double", 128): 6}


def attend(type_name, head):
    return f"_Z6attendI{type_name[0]}Li{head}EEvPT_"


def write_unit(stem, kernels, templates=(), archs=("gfx90a",), headers=(), unnamed=0):
    """Each device pass parses for 1 s, spends these {name: seconds}, and then `unnamed` more."""
    source = os.path.abspath(f"{stem}.hip")
    for arch in archs:
        events = [header(i / 10, 0.1, os.path.abspath(path)) for i, path in enumerate(headers)]
        ends = [1]
        for kind, times in [(function, dict(templates)), (code, kernels)]:
            ends.append(ends[-1])
            for name, seconds in times.items():
                events.append(kind(ends[-1], seconds, name))
                ends[-1] += seconds
        middle, end = ends[1], ends[2] + unnamed
        events += [("Frontend", 0, middle, None), ("OptModule", middle, end - middle, source)]
        events += [("Backend", middle, end - middle, None), ("ExecuteCompiler", 0, end, None)]
        spans = [span(name, round(at * S), round(n * S), text) for name, at, n, text in events]
        write_events(f"b/{stem}-{arch}.json", spans)


def write_attend(**options):
    write("attend.cuh", ATTEND), write("a.hip", DISPATCH)
    kernels = {attend(*key): seconds for key, seconds in INSTANCES.items()}
    write_unit("a", kernels, headers=["attend.cuh"], **options)
    write_manifest("b", "a.o: cc a.hip"), write_log("b", [(0, 40, "a.o")])


def family(name="attend", path="b"):
    return by_name(analyze(path)["kernel_families"])[name]


def values(parameter, key):
    return {value["value"]: value[key] / S for value in parameter["values"]}


def place(location):
    return os.path.relpath(location)


def advice(rule, *arguments):
    return [item for item in analyze("b", *arguments)["advice"] if item["rule"] == rule]


def saved(*arguments):
    return answer("whatif", "b", *arguments)["saved_compile_us"] / S


# --- Costs and axes


def test_a_family_has_its_front_and_back_end_for_every_architecture():
    templates = {f"attend<{type_name}, {head}>": 0.5 for type_name, head in INSTANCES}
    write_attend(templates=templates, archs=["gfx90a", "gfx908"])
    found = family()
    assert (found["instances"], found["total_us"], found["apportioned_us"]) == (4, 28 * S, 0)
    assert {stage["name"]: stage["total_us"] / S for stage in found["stages"]} == {
        "frontend": 4,
        "optimizer": 24,
    }
    subject = answer("why", "attend", "b")["subject"]
    assert (subject["kind"], subject["total_us"]) == ("kernel_family", 28 * S)


def test_each_value_has_its_cost_and_each_parameter_the_line_that_fans_it_out():
    write_attend()
    found = family()
    parameters = by_name(found["parameters"])
    assert values(parameters["T"], "total_us") == {"float": 3, "double": 9}
    assert values(parameters["HEAD"], "total_us") == {"64": 4, "128": 8}
    assert place(found["place"]) == "attend.cuh:2"
    assert place(parameters["T"]["fans_out"]) == "a.hip:5"
    assert place(parameters["HEAD"]["fans_out"]) == "a.hip:7"


def test_without_the_sources_a_parameter_has_its_position():
    write_attend()
    os.remove("attend.cuh")
    assert names(family()["parameters"]) == ["#1", "#2"]
    assert saved("--drop", "attend:#2=64") == 4


def test_a_snapshot_keeps_what_the_sources_said():
    write_attend()
    before = family()
    kernkit("analyze", "b", "--save", "one.db")
    os.remove("attend.cuh"), os.remove("a.hip")
    kernkit("merge", "one.db", "-o", "two.db")
    assert family(path="one.db") == family(path="two.db") == before
    assert answer("whatif", "two.db", "--drop", "attend:HEAD=64")["saved_compile_us"] == 4 * S


def test_what_all_instances_share_is_saved_only_with_the_last():
    templates = {f"attend<{type_name}, {head}>": 0.5 for type_name, head in INSTANCES}
    write_attend(templates=templates | {"attend<float, 64>": 10.5})
    assert saved("--drop", "attend:T=float") == 3 + 1
    assert saved("--drop", "attend") == 12 + 12


@pytest.mark.parametrize("unnamed, apportioned", [(2, [1.5, 0.5]), (100, [6, 2])])
def test_the_rest_of_the_back_end_is_apportioned_within_bounds(unnamed, apportioned):
    write_unit("a", {"_Z3bigv": 3, "_Z5smallv": 1}, unnamed=unnamed)
    assert [one["apportioned_us"] / S for one in analyze("b")["kernel_families"]] == apportioned


def test_methods_and_functions_with_a_result_are_no_kernels():
    write_unit("a", {"_ZNK4Tile4loadEv": 1, "_Z5scaleIfET_S0_": 1, "_Z4fillPf": 1})
    assert names(analyze("b")["kernel_families"]) == ["fill"]


# --- whatif --drop


@pytest.mark.parametrize(
    "choices, seconds",
    [
        (["attend:T=double"], 9),
        (["attend:T=double,HEAD=64"], 3),
        (["attend:T=double", "attend:HEAD=64"], 10),
        (["*:HEAD=128"], 8),
    ],
)
def test_dropping_instances(choices, seconds):
    write_attend()
    assert saved(*(f"--drop={choice}" for choice in choices)) == seconds


def test_a_kernel_saves_nothing_more_in_a_dropped_architecture():
    write_attend(archs=["gfx90a", "gfx908"])
    assert saved("--drop", "attend:T=double", "--drop-arch", "gfx908") == 13 + 9


@pytest.mark.parametrize(
    "choice, message",
    [
        ("attend:HEAD", "must be FAMILY or FAMILY:PARAMETER=VALUE"),
        ("gemm", "no kernel family is called 'gemm'; choose one of attend"),
        ("attend:D=64", "no template parameter 'D', only T, HEAD"),
        ("attend:HEAD=96", "HEAD is never '96', only 64, 128"),
        ("attend:HEAD=64,HEAD=128", "no kernel has all the values"),
    ],
)
def test_a_wrong_choice_names_the_right_ones(choice, message):
    write_attend()
    assert message in kernkit("whatif", "b", "--drop", choice, status=2).stderr


# --- --launched


def write_workload(*launched):
    return gpu.save_pytorch(gpu.loop(lambda run, _: run.launches(launched)))


def test_instances_that_never_ran_are_priced():
    write_attend()
    trace = write_workload("void attend<float, 64>(float*)", attend("float", 128))
    report = analyze("b", "--launched", trace)
    assert sorted(names(report["unlaunched"])) == [
        "attend<double, 128>(double*)",
        "attend<double, 64>(double*)",
    ]
    assert (report["workload"]["launched"], report["workload"]["saved_compile_us"]) == (2, 9 * S)
    [item] = advice("unlaunched-kernels", "--launched", trace)
    assert (item["is_trade_off"], item["saving_compile_us"]) == (True, 9 * S)
    assert saved("--launched", trace) == 9
    assert saved("--drop", "attend:HEAD=128", "--launched", trace) == 11
    for options in [[], ["--full"]]:
        text = " ".join(kernkit("analyze", "b", *options, "--launched", trace).stdout.split())
        assert "2 of 4 instances never ran" in text and "never with T = double" in text
        assert "covers only its own workload" in text


def test_a_name_without_arguments_could_be_any_instance():
    write_attend()
    workload = analyze("b", "--launched", write_workload("attend"))["workload"]
    assert (workload["unlaunched"], rules(workload)) == (0, ["uncertain-launches"])


def test_a_profile_of_another_program_gives_a_warning_and_no_advice():
    write_attend()
    trace = write_workload("gemm(float*)")
    assert rules(analyze("b", "--launched", trace)["workload"]) == ["nothing-launched"]
    assert "nothing-launched" in rules(answer("whatif", "b", "--launched", trace))
    assert not advice("unlaunched-kernels", "--launched", trace)


def test_a_device_function_is_not_taken_for_a_kernel_that_never_ran():
    write("a.hip", "__device__ void helper() {}\n__global__ void k() {}\n__global__ void idle() {}")
    write_unit("a", {"_Z6helperv": 5, "_Z1kv": 1, "_Z4idlev": 1})
    assert names(analyze("b", "--launched", write_workload("k()"))["unlaunched"]) == ["idle()"]


def test_launched_needs_a_build_with_kernels():
    write_unit("a", {}, templates={"f<int>": 1})
    result = kernkit("analyze", "b", "--launched", write_workload("k()"), status=2)
    assert "--launched needs the traces of device passes" in result.stderr


# --- Advice


def test_the_axis_that_saves_most_is_a_trade_off():
    write_attend()
    [item] = advice("kernel-axis")
    assert (item["subject"], item["is_trade_off"]) == ("attend:HEAD", True)
    assert (item["saving_compile_us"], item["line"]) == (4 * S, 7) and "a.hip:7" in item["change"]


def test_instances_that_are_no_product_have_no_axis():
    write("a.hip", ATTEND)
    write_unit("a", {attend("float", 1): 1, attend("double", 2): 1, attend("int", 3): 1})
    assert not advice("kernel-axis")


def write_copies(source='#include "attend.cuh"\n', archs=("gfx90a", "gfx90a", "gfx90a")):
    write("attend.cuh", ATTEND)
    for stem, arch in zip("abc", archs):
        write(f"{stem}.hip", source)
        headers = ["attend.cuh"] if "#include" in source else []
        write_unit(stem, {attend("float", 64): 5}, archs=[arch], headers=headers)


def test_a_kernel_in_three_units_is_compiled_twice_too_often():
    write_copies()
    [item] = advice("duplicate-kernel")
    assert (item["saving_compile_us"], item["is_trade_off"]) == (10 * S, False)
    assert "extern template" in item["change"]


def test_separate_programs_cannot_share_an_instantiation():
    write_copies('#include "attend.cuh"\nint main() {}\n')
    [item] = advice("duplicate-kernel")
    assert "into a library" in item["change"]


@pytest.mark.parametrize(
    "options", [{"source": ATTEND}, {"archs": ["gfx90a", "gfx908", "gfx942"]}], ids=str
)
def test_namesakes_and_other_architectures_are_no_duplicates(options):
    write_copies(**options)
    assert not advice("duplicate-kernel")


@pytest.mark.parametrize("macro, count", [("HEAD", 0), ("UNRELATED", 1)])
def test_a_kernel_that_each_source_configures_is_no_duplicate(macro, count):
    write_copies()
    for value, stem in enumerate("abc"):
        write(f"{stem}.hip", f'#define {macro} {value}\n#include "attend.cuh"\n')
    assert len(advice("duplicate-kernel")) == count


@pytest.mark.parametrize("types, count", [(["half", "float", "float"], 0), (["half"] * 3, 1)])
def test_a_kernel_that_each_command_configures_is_no_duplicate(types, count):
    write_copies()
    for stem, name in zip("abc", types):
        job = {"source": os.path.abspath(f"{stem}.hip"), "arch": "gfx90a"}
        command = {"schema": 1, "kind": "compile", "compiler": "clang", "wall_us": 6 * S}
        command |= {"sources": [job["source"]], "arguments": [f"-DHEAD={name}"]}
        command |= {"output": f"{stem}.o", "jobs": [job | {"trace": f"{stem}-gfx90a.json"}]}
        write(f"b/{stem}-command.json", compact({"kernkit_command": command}))
    assert len(advice("duplicate-kernel")) == count


LOOP = """constexpr int STEPS = 2 * 128;
__global__ void k(float *x) {
#pragma unroll %s
    for (int i = 0; i < %s; i++) { x[i] = sinf(x[i + 1]) * x[i + 2]; }
}
"""


def test_a_long_unrolled_loop_is_named():
    write("a.hip", LOOP % ("", "STEPS")), write_unit("a", {"_Z1kPf": 5})
    [item] = advice("unrolled-loop")
    assert (item["line"], item["is_trade_off"]) == (3, True) and "a.hip:3" in item["change"]
    assert "256 times" in item["evidence"] and 4.5 * S < item["saving_compile_us"] < 5 * S


@pytest.mark.parametrize("count, limit", [("1", "STEPS"), ("", "2"), ("", "(int)x[0]")])
def test_a_loop_that_is_not_known_to_grow_gets_no_blame(count, limit):
    write("a.hip", LOOP % (count, limit)), write_unit("a", {"_Z1kPf": 5})
    assert not advice("unrolled-loop")


def test_the_function_that_is_inlined_most_is_named():
    def four(name):
        return f"{name}({name}({name}({name}(x))))"

    lines = ["__device__ __forceinline__ float f0(float x) { return sinf(x); }"]
    for i in [1, 2, 3]:
        lines.append(f"__device__ float f{i}(float x) {{ return {four(f'f{i - 1}')}; }}")
    write("a.hip", "\n".join([*lines, f"__global__ void k(float x) {{ {four('f3')}; }}"]))
    write_unit("a", {"_Z1kf": 5})
    [item] = advice("inlined-function")
    assert item["line"] == 2 and "f1" in item["title"]
    assert "__attribute__((noinline))" in item["change"]


# --- Real compilers

REAL = """#ifdef __HIP__
#include <hip/hip_runtime.h>
#endif
template <typename T, int N> __global__ void smooth(T *x) {
    for (int i = 0; i < N; i++) x[threadIdx.x] += x[i];
}
template <typename T> void launch(T *x) {
    smooth<T, 8><<<1, 64>>>(x);
    smooth<T, 16><<<1, 64>>>(x);
}
void run(float *x, double *y) {
    launch<float>(x);
    launch<double>(y);
}
"""


@pytest.mark.slow
@pytest.mark.parametrize("compiler", ["nvcc", full("clang")])
def test_a_real_compile_gives_every_stage_and_axis(compiler):
    write("a.cu", REAL)
    command, stages = [*hip_compiler(19), "--offload-arch=gfx90a"], {"frontend", "optimizer"}
    if compiler == "nvcc":
        command, stages = [nvcc()], stages | {"ptxas", "fatbinary", "host_stub"}
    report = profile("--granularity=0", "--", *command, "-O2", "-c", "a.cu")
    found = by_name(report["kernel_families"])["smooth"]
    assert found["instances"] == 4 and stages <= set(names(found["stages"]))
    assert 0 < found["total_us"] < report["totals"]["compile_us"]
    axes = {
        one["name"]: (sorted(values(one, "total_us")), place(one["fans_out"]))
        for one in found["parameters"]
    }
    assert axes == {"T": (["double", "float"], "a.cu:12"), "N": (["16", "8"], "a.cu:8")}
    trace = write_workload("void smooth<float, 8>(float*)")
    assert answer("whatif", "--launched", trace)["dropped_instances"] == 3
