"""Programs for CUDA's runtime API: their results, CUDA's rules, the checks, and nvcc's flags."""

import os
import re
import shutil
from pathlib import Path

import pytest

from support.hip_programs import (
    cases,
    compiled,
    graph_run,
    marked_lines,
    plain_only,
    run_correct,
    source_of,
)
from support.programs import kernkit, need, run, write

pytestmark = pytest.mark.slow

# The rule, the marked lines that the finding names, and a part of its message.
MISTAKES = {
    "launch_on_the_legacy_stream": ("illegal-capture", "legacy", "legacy default stream"),
    "graph_launched_in_a_capture": ("illegal-capture", "nested", "`cudaGraphLaunch`"),
    "wait_for_an_uncaptured_event": ("illegal-capture", "isolated", "`cudaStreamWaitEvent`"),
    "allocation_in_a_capture": ("illegal-capture", "allocates", "`cudaHostAlloc`"),
    "missing_edge": ("race", "add first second", "no path between them"),
    "local_source_has_ended": ("stale-pointer", "local", "a local variable"),
    "memset_returns_before_it_is_done": ("stream-race", "cleared add", "`cudaStreamWaitEvent`"),
    "one_thread_too_many": ("out-of-bounds", "add", "offset 16 of the 16-byte"),
    "never_written": ("uninitialized-read", "add unset", "byte 0 of the 4-byte"),
    "syncwarp_for_two_warps": ("kernel-race", "put take", "static shared"),
    "tile_sync_for_a_whole_warp": ("kernel-race", "own other", "static shared"),
    "barrier_in_a_branch": ("barrier-divergence", "waits", "(32, 0, 0)"),
    "mask_names_absent_lanes": ("aborted", "hangs", "mask 0xffffffff"),
    "unknown_ptx": ("unsupported", "ptx", "inline PTX `ld.global.nc.f32 %0, [%1];`"),
    "programmatic_edge": ("unsupported", "edge", "`cudaGraphAddDependencies` with edge data"),
}

KERNEL = """
#include <stdio.h>
__global__ void show() { printf("warps of %d\\n", (int)warpSize); }
int main() { show<<<1, 1>>>(); return SYNCHRONIZE(); }
"""


@pytest.fixture(scope="session")
def program(tmp_path_factory):
    return compiled(tmp_path_factory, "cuda", "-arch=sm_80")


@pytest.fixture(autouse=True)
def hipcc():
    need("hipcc")


@pytest.mark.asan
@pytest.mark.parametrize("case", [case for case in cases("cuda") if case not in MISTAKES])
def test_a_correct_case_gives_cudas_result_and_no_finding(program, case):
    assert run_correct(program, case) == []


@pytest.mark.asan
@pytest.mark.parametrize("case", MISTAKES)
def test_a_mistake_is_found_with_its_lines(program, case):
    rule, marks, part = MISTAKES[case]
    result, report = graph_run(program, arguments=[case], status=None)
    findings = report["findings"]
    assert result.returncode and {finding["rule"] for finding in findings} == {rule}
    assert result.stdout == ("" if rule in ["aborted", "unsupported"] else "done\n"), result.stderr
    message = findings[0]["message"]
    lines = {findings[0]["line"], *map(int, re.findall(r"cuda\.cu:(\d+)", message))}
    assert {marked_lines("cuda")[mark] for mark in marks.split()} <= lines
    assert part in message and not re.search(r"\bhip[A-Z]", message)


@plain_only
@pytest.mark.full
def test_nvcc_compiles_the_same_cases():
    run(need("nvcc", optional=True), "-arch=sm_80", "-c", source_of("cuda"), "-o", "cuda.o")
    assert Path("cuda.o").stat().st_size


@plain_only
def test_a_cu_file_with_hips_headers_stays_hip():
    write("port.h", "#ifdef __HIPCC__\n#include <hip/hip_runtime.h>\n#endif\n")
    write("main.cu", '#include "port.h"' + KERNEL)
    result, _ = graph_run("main.cu", "-DSYNCHRONIZE=hipDeviceSynchronize")
    assert result.stdout == "warps of 64\n"


@plain_only
def test_a_cu_file_needs_only_a_clang(own_folder):
    """Neither hipcc nor the CUDA toolkit is on PATH."""
    Path("bin").mkdir()
    for name in ["clang++-19", "ld"]:
        os.symlink(shutil.which(need(name)), f"bin/{name}")
    write("main.cu", KERNEL)
    bare = {"PATH": str(own_folder / "bin"), "ROCM_PATH": str(own_folder)}
    result, _ = graph_run("main.cu", "-DSYNCHRONIZE=cudaDeviceSynchronize", env=bare)
    assert result.stdout == "warps of 32\n"


@plain_only
def test_a_makefiles_nvcc_commands_build_a_program():
    part = """
        __global__ void show() { printf("%d\\n", ANSWER + __CUDA_ARCH_LIST__); }
        void launch() { show<<<1, 1>>>(); }"""
    write("part.cu", part)
    main = """
        #include <cuda_runtime_api.h>
        #ifdef __CUDACC__
        #error "nvcc leaves this file to the host's compiler"
        #endif
        void launch();
        int main() {
            cudaGraph_t graph;
            cudaGraphExec_t exec;
            cudaStreamBeginCapture(0, cudaStreamCaptureModeGlobal);
            launch();
            cudaStreamEndCapture(0, &graph);
            cudaGraphInstantiate(&exec, graph, NULL, NULL, 0);
            cudaGraphLaunch(exec, 0);
            cudaGraphLaunch(exec, 0);
            return cudaStreamSynchronize(0) || cudaGetLastError();
        }"""
    write("main.cpp", main)
    flags = ["-ccbin", "g++", "-m64", "--default-stream", "per-thread", "-lineinfo", "-Xptxas=-v"]
    gpu = ["-gencode", "arch=compute_90a,code=sm_90a", "-Xcompiler", "-fPIC,-DANSWER=1"]
    kernkit("graph", "cc", *flags, *gpu, "-dc", "part.cu")
    kernkit("graph", "cc", *flags, "-c", "main.cpp")
    kernkit("graph", "cc", *flags, "part.o", "main.o", "-lcudart", "-o", "main")
    assert graph_run("main")[0].stdout == "901\n901\n"


@plain_only
def test_fmad_false_rounds_the_product():
    """(1 + 2^-12)^2 is 1 + 2^-11 + 2^-24, and a float has no room for the last term."""
    source = """
        __global__ void show(float a, float b) { printf("%g\\n", a * a - b); }
        int main() {
            show<<<1, 1>>>(1 + 1.f / 4096, 1 + 1.f / 2048);
            return cudaDeviceSynchronize();
        }"""
    write("main.cu", source)
    kernkit("graph", "cc", "-O2", "-fmad=false", "main.cu", "-o", "main")
    assert graph_run("main")[0].stdout == "0\n"


@plain_only
@pytest.mark.full
def test_kernels_of_hip_and_cuda_in_one_program_are_refused():
    write("a.hip", "#include <hip/hip_runtime.h>\n__global__ void other() {}")
    write("main.cu", KERNEL)
    kernkit("graph", "cc", "-c", "a.hip")
    kernkit("graph", "cc", "-c", "main.cu", "-DSYNCHRONIZE=cudaDeviceSynchronize")
    assert "both HIP and CUDA" in kernkit("graph", "run", "main.o", "a.o", status=2).stderr


@plain_only
def test_what_is_not_modelled_does_not_compile():
    write("main.cpp", "#include <cuda_runtime.h>\nint main() { cudaCreateTextureObject(); }")
    assert "cudaCreateTextureObject" in kernkit("graph", "run", "main.cpp", status=2).stderr
    assert "-ptx asks for GPU code" in kernkit("graph", "cc", "-ptx", "a.cu", status=2).stderr
