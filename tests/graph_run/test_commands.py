"""`graph run` and `graph cc` as commands: sources, the cache, build systems, and bad input."""

import re
import shutil
import signal
import socket
import textwrap
from pathlib import Path

import pytest

from support.compilers import clang, full, write_script
from support.hip_programs import ENVIRONMENT, graph_run, plain_only
from support.programs import BUILD, KERNKIT, ROOT, kernkit, need, run, write

pytestmark = pytest.mark.slow

EXAMPLES = ROOT / "examples/graphs"
INTRODUCTION = ROOT / "docs/graphs/introduction.md"

MAIN = """
#include <hip/hip_runtime.h>
#include "answer.h"
__global__ void tell() { printf("%d\\n", ANSWER + EXTRA); }
int main(int count, char **args) {
    tell<<<1, 1>>>();
    return hipDeviceSynchronize() + (count > 1 ? atoi(args[1]) : 0);
}
"""


@pytest.fixture(autouse=True)
def hipcc():
    need("hipcc")


@pytest.mark.asan
def test_sources_are_compiled_again_only_when_something_changes():
    write("my project/main.hip", MAIN)
    write("my project/include/answer.h", "#define ANSWER 40\n")

    def outcome(*tail, status=0):
        args = ["my project/main.hip", "-I", "my project/include", "-DEXTRA=2", *tail]
        result = kernkit("graph", "run", *args, status=status, env=ENVIRONMENT)
        return result.stdout, "Compiling" in result.stderr

    assert outcome() == ("42\n", True)
    assert outcome("--no-check", "--", "5", status=5) == ("42\n", False)
    write("my project/include/answer.h", "#define ANSWER 50\n")
    assert outcome() == ("52\n", True)
    write("my project/include/answer.h", "#define ANSWER 40\n")
    assert outcome() == ("42\n", False)
    assert sorted(path.name for path in Path().rglob("*.*")) == ["answer.h", "main.hip"]
    write("my project/answer.h", "#define ANSWER 60\n")
    assert outcome() == ("62\n", True)


@plain_only
def test_a_new_header_is_noticed_wherever_it_appears():
    write("late/lib/answer", "#define ANSWER 1\n")
    write(
        "main.c",
        '#include <lib/answer>\n#if __has_include("deep/extra.def")\n#define EXTRA 10\n'
        "#else\n#define EXTRA 0\n#endif\n#include <hip/hip_runtime_api.h>\n"
        "int main() { return hipInit(0) + ANSWER + EXTRA; }\n",
    )
    command = ["graph", "run", "main.c", "-isystem", "early", "-isystem", "late"]
    kernkit(*command, status=1)
    write("early/lib/answer", "#define ANSWER 3\n")
    kernkit(*command, status=3)
    write("deep/extra.def", "")
    kernkit(*command, status=13)


def write_rocm(root):
    """ROCm 6's layout around the system's headers. Its hipcc passes clang no header folder."""
    shutil.copytree("/usr/include/hip", root / "include/hip")
    with open(root / "include/hip/hip_version.h", "a") as header:
        header.write("#define FROM_ROCM 42\n")
    version = "HIP_VERSION_MAJOR=6\nHIP_VERSION_MINOR=2\nHIP_VERSION_PATCH=0\n"
    write(root / "share/hip/version", version)
    compiler = write_script(root / "llvm/bin/clang++", f'ROCM_PATH={root} exec {clang(19)} "$@"')
    command = f'$HIP_CLANG_LAUNCHER {compiler} -O3 --driver-mode=g++ --hip-link "$@"'
    return write_script(root / "bin/hipcc", f"echo hipcc-cmd: {command}; exec {command}")


@plain_only
def test_a_hipcc_that_leaves_the_headers_to_clang_builds_a_program_of_two_files(own_folder):
    hipcc = write_rocm(own_folder / "rocm")
    write("part.hip", "__attribute__((device)) int unused; int part() { return 0; }\n")
    write(
        "main.hip",
        "#include <hip/hip_runtime_api.h>\n"
        "int part(); int main() { return hipInit(0) + part() + FROM_ROCM; }\n",
    )
    command = ["graph", "run", "--compiler", hipcc, "main.hip", "part.hip", "-nogpuinc"]
    kernkit(*command, status=42, env={"HIP_CLANG_LAUNCHER": need("ccache")})


@plain_only
@pytest.mark.parametrize(
    "name, printed", [("capture", "5\n"), ("build", "2\n4\n6\n"), ("update", "10\n20\n30\n")]
)
def test_the_examples_print_the_expected_values(name, printed):
    result, report = graph_run(EXAMPLES / f"{name}.hip")
    assert (result.stdout, report["findings"], len(report["graphs"])) == (printed, [], 1)


@plain_only
def test_the_introduction_shows_the_real_finding():
    shutil.copytree(EXAMPLES, ".", dirs_exist_ok=True)
    result = kernkit("graph", "run", "capture.hip", "-DJOIN_TOO_LATE", status=1)
    message = result.stderr.removeprefix("kernkit: Compiling capture.hip\n")
    assert " ".join(message.split()) in " ".join(INTRODUCTION.read_text().split())


def test_the_introductions_code_is_that_of_the_examples():
    def lines(text):
        return "\n".join(line.strip() for line in text.splitlines())

    # As it is without JOIN_TOO_LATE.
    sources = "".join(path.read_text() for path in EXAMPLES.glob("*.hip"))
    sources = re.sub(r"#ifdef.*\n.*\n#endif\n|#ifndef.*\n|#endif\n", "", sources)
    blocks = re.findall(r"```cpp\n(.*?)```", INTRODUCTION.read_text(), re.S)
    assert len(blocks) >= 4
    for block in blocks:
        assert lines(block) in lines(sources)


INLINED = """#include <hip/hip_runtime.h>
#include "store.h"
namespace outer {
__global__ void fill(int *items) { store(items, threadIdx.x); }
}
int main() {
    int *items = outer::allocate(16);
    outer::fill<<<1, 5>>>(items);
    return hipDeviceSynchronize();
}
"""
STORE = """namespace outer {
__device__ inline void store(int *items, int at) { items[at] = 1; }
__attribute__((always_inline)) inline int *allocate(int size) {
    int *items;
    (void)hipMalloc(&items, size);
    return items;
}
}
"""


def compile_inlined_store(*flags):
    write("src/main.hip", INLINED)
    write("include/store.h", STORE)
    kernkit("graph", "cc", *flags, "-I../include", "main.hip", "-o", "../program", cwd="src")


@plain_only
@pytest.mark.parametrize(
    "version, debug",
    [(15, "-gline-tables-only"), full(15, "-gdwarf-4"), full(19, "-g"), (22, "-g")],
)
def test_findings_have_the_lines_of_inlined_calls(version, debug):
    old_headers = ["-D__AMDGCN_WAVEFRONT_SIZE=64"] if version >= 22 else []
    compile_inlined_store("--compiler", clang(version), "--rocm-path=/usr", debug, *old_headers)
    [finding] = graph_run("program", status=1)[1]["findings"]
    assert "allocated at include/store.h:5 (called from src/main.hip:7)" in finding["message"]
    assert "is at include/store.h:2" in finding["message"]


@plain_only
def test_a_stripped_program_has_no_lines_and_no_debuginfod_server_is_asked():
    compile_inlined_store("-Wl,--build-id", "-Wl,--strip-all")
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}"
        _, report = graph_run("program", status=1, env={"DEBUGINFOD_URLS": url})
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert "an unknown line" in report["findings"][0]["message"]


DEAD_PARAMETER = """#include <hip/hip_runtime_api.h>
static inline void upload(float *to, float value, hipStream_t stream) {
    (void)hipMemcpyAsync(to, &value, sizeof value, hipMemcpyHostToDevice, stream);
}
int main() {
    float *to;
    hipStream_t stream;
    hipGraph_t graph;
    hipGraphExec_t exec;
    int status = hipMalloc(&to, 4) + hipStreamCreate(&stream);
    status += hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal);
    upload(to, 0.5f, stream);
    status += hipStreamEndCapture(stream, &graph);
    status += hipGraphInstantiate(&exec, graph, nullptr, nullptr, 0);
    return status + hipGraphLaunch(exec, stream);
}
"""


@plain_only
@pytest.mark.parametrize("version", [15, full(19), full(22)])
def test_a_copy_from_a_parameter_of_an_inlined_function_is_stale(version):
    write("main.hip", DEAD_PARAMETER)
    flags = ["--compiler", clang(version), "--rocm-path=/usr", "-D__AMDGCN_WAVEFRONT_SIZE=64"]
    [finding] = graph_run(*flags, "-w", "main.hip", status=1)[1]["findings"]
    assert (finding["rule"], finding["line"]) == ("stale-pointer", 3)
    assert "a local variable whose lifetime ended at main.hip:4" in finding["message"]


PROJECT = {
    "CMakeLists.txt": """
        cmake_minimum_required(VERSION 3.20)
        project(demo CXX)
        add_library(doubling SHARED doubling.cpp)
        target_compile_options(doubling PRIVATE -x hip --offload-arch=gfx908 --offload-arch=gfx90a)
        add_executable(demo main.cpp)
        target_link_libraries(demo doubling --hip-link amdhip64)
        enable_testing()
        add_test(NAME demo COMMAND demo)
    """,
    "factor.h": "#define FACTOR 2\n",
    "doubling.cpp": """
        #include <hip/hip_runtime.h>
        #include "factor.h"
        static __global__ void step(int *items) { items[threadIdx.x] *= FACTOR; }
        void double_all(int *items, int count) { step<<<1, count>>>(items); }
    """,
    "main.cpp": """
        #include <hip/hip_runtime.h>
        void double_all(int *items, int count);
        static __global__ void step(int *items) { items[threadIdx.x] = 21; }
        int main() {
            int *items, first = 0;
            (void)hipMalloc(&items, 16);
            step<<<1, 4>>>(items);
            double_all(items, 5);
            (void)hipMemcpy(&first, items, 4, hipMemcpyDeviceToHost);
            return first != 42;
        }
    """,
}


@plain_only
def test_cmake_builds_a_project_whose_tests_then_run_and_can_be_checked():
    for name, text in PROJECT.items():
        write(name, textwrap.dedent(text))
    run("cmake", "-B", "build", "-G", "Ninja", env={"CXX": f"{KERNKIT} graph cc"})
    run("ninja", "-C", "build")
    assert "factor.h" in run("ninja", "-C", "build", "-t", "deps").stdout
    run("ctest", "--test-dir", "build")
    _, report = graph_run(arguments=["ctest", "--test-dir", "build"], status=1)
    locations = {(item["rule"], item["file"], item["line"]) for item in report["findings"]}
    assert locations == {("out-of-bounds", "doubling.cpp", 4)}


@plain_only
def test_make_links_relocatable_device_code_from_an_archive():
    write(
        "part.hip",
        "#include <hip/hip_runtime.h>\n"
        "__device__ int base = 30;\n"
        "__device__ int total(int x) { return base + __shfl(x, 3); }\n",
    )
    write(
        "main.hip",
        "#include <hip/hip_runtime.h>\n"
        "extern __device__ int base; __device__ int total(int);\n"
        "__global__ void tell() { base = 39; int x = total(threadIdx.x);\n"
        '    if (!threadIdx.x) printf("%d\\n", x); }\n'
        "int main() { tell<<<1, 4>>>(); return hipDeviceSynchronize(); }\n",
    )
    write(
        "Makefile",
        "program: main.o libpart.a; $(HIPCC) -fgpu-rdc main.o -L. -lpart -o $@\n"
        "libpart.a: part.o; ar rc $@ $<\n"
        "%.o: %.hip; $(HIPCC) -fgpu-rdc -MMD -c $<\n",
    )
    run("make", f"HIPCC={KERNKIT}-graph-cc")
    assert Path("main.d").read_text().startswith("main.o:")
    assert run("./program").stdout == "42\n"
    assert graph_run("program")[0].stdout == "42\n"


@plain_only
def test_an_installed_kernkit_finds_its_runtime_and_installs_no_other_library(own_folder):
    run("cmake", "--install", BUILD, "--prefix", own_folder / "usr")
    libraries = [str(path) for path in Path("usr").rglob("*.so*")]
    assert sorted(libraries) == [
        "usr/libexec/kernkit/hiprt/libkernkit-hip.so",
        "usr/libexec/kernkit/libkernkit-preload.so",
    ]
    write(
        "count.c",
        "#include <hip/hip_runtime_api.h>\nint main() { int n; hipGetDeviceCount(&n); return n; }",
    )
    run("usr/bin/kernkit", "graph", "run", "--devices", "3", "count.c", status=3)


@plain_only
def test_a_program_for_a_real_gpu_is_refused():
    write("gpu.c", "void __hipRegisterFatBinary(void); int main() { __hipRegisterFatBinary(); }")
    run("gcc", "gpu.c", "-lamdhip64", "-o", "gpu")
    assert "build it with `kernkit graph cc`" in kernkit("graph", "run", "./gpu", status=2).stderr


def test_an_unknown_version_of_hip_is_refused(own_folder):
    version = Path("/usr/include/hip/hip_version.h")
    if not version.exists():
        pytest.skip("HIP is not in /usr")
    write("rocm/include/hip/hip_version.h", re.sub(r"MAJOR \d+", "MAJOR 9", version.read_text()))
    write("main.hip", "int main() {}")
    result = kernkit("graph", "run", "main.hip", f"--rocm-path={own_folder}/rocm", status=2)
    assert "does not know this version of HIP" in result.stderr and "5.2 to 7" in result.stderr


@plain_only
def test_a_type_that_nests_too_deep_is_refused():
    types = "".join(f"struct T{i + 1} {{ T{i} inner; }};\n" for i in range(2050))
    write("deep.hip", f"struct T0 {{ int own; }};\n{types}__attribute__((device)) T2050 deep;\n")
    assert "nested more than 2,048" in kernkit("graph", "cc", "-c", "deep.hip", status=2).stderr


def test_a_compile_error_is_the_compilers_own():
    write("bad.c", "int main() { return missing; }")
    for args, status in [(["run"], 2), (["cc", "-c"], 1)]:
        result = kernkit("graph", *args, "bad.c", status=status)
        assert "bad.c:1:21: error" in result.stderr and "bad.c did not compile" in result.stderr
    assert not Path("bad.o").exists()


@pytest.mark.parametrize(
    "args, message",
    [
        (["run"], "give sources or a program"),
        (["run", "absent.hip"], "cannot read absent.hip"),
        (["run", "./absent"], "./absent"),
        (["run", "true"], "ran nothing that was built with"),
        (["run", "a.hip", "--no-chek"], "did you mean '--no-check'"),
        (["run", "a.hip", "--devices", "0"], "from 1 to 64"),
        (["run", "a.hip", "--gpu", "sm_90"], "needs an AMD GPU"),
        (["run", "a.hip", "--report", "out.pdf"], "must end with"),
        (["run", "a.hip", "--report", "absent/out.json"], "absent/out.json"),
        (["run", "a.hip", "-o", "a"], "without -c or -o"),
        (["run", "a.hip", "--compiler", "absent"], "cannot find the compiler 'absent'"),
        (["cc"], "pass those that hipcc takes"),
        (["cc", "@absent"], "absent"),
        (["cc", "-c", "a.hip", "b.hip", "-o", "a.o"], "give only one source"),
        (["cc", "a.hip", "-I"], "-I needs a value"),
    ],
)
def test_bad_usage_is_explained(args, message):
    assert message in kernkit("graph", *args, status=2).stderr


@pytest.mark.parametrize("command", ["cc", "run"])
@pytest.mark.parametrize("compiler", ["hipcc", "clang"])
def test_an_interrupted_compiler_gives_the_signals_status(command, compiler):
    write("a.hip", "")
    script = write_script(compiler, "kill -TERM $PPID; exec sleep 100")
    kernkit("graph", command, "--compiler", script, "a.hip", status=128 + signal.SIGTERM)
    assert not list(Path().rglob("scratch-*"))


def test_a_missing_hipcc_is_explained():
    nowhere = {"PATH": "/nowhere", "ROCM_PATH": "/nowhere"}
    assert "cannot find hipcc" in kernkit("graph", "cc", "a.hip", status=2, env=nowhere).stderr
