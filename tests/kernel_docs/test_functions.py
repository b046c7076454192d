"""The functions and comments of ops, and the entry points."""

import pytest

from support.kernel_projects import BINDING, library, page, reference
from support.programs import by_name, names

F = "f(Tensor x) -> ()"


def test_the_function_and_the_comment_are_found():
    files = {
        "gpu.cu": """
            namespace other { void scale(int wrong) {} }
            template <int N> __global__ void __launch_bounds__(256) scale_kernel(float *x) {}
            namespace ns {
            /** Scales in place. */
            void scale(Tensor &x, std::optional<double> by = {}) { if (x) { } }
            }
        """,
        "cpu.cpp": "void ns::scale(Tensor &x, std::optional<double> by) {}",
    }
    kernels = """
        [kernel.gpu]
        backend = "cuda"
        src = ["gpu.cu"]
        [kernel.cpu]
        backend = "cpu"
        src = ["cpu.cpp"]
    """
    body = """
        // ======== Section ========
        ops.def("scale", &ns::scale);
        // ops.def("old() -> ()");
        // Has its own comment,
        // in two lines.
        ops.def("own() -> ()", &ns::scale); // not the next one's
        ops.def("bare() -> ()", [] {});
    """
    result = reference(files, library(body), more=kernels, backends=["cpu", "cuda"])
    ops = by_name(result["ops"])
    assert ops["scale"]["schema"] is None
    places = [(f["file"], f["line"]) for f in ops["scale"]["implementations"][0]["definitions"]]
    assert places == [("cpu.cpp", 1), ("gpu.cu", 5)]
    assert {name: op["comment"] and op["comment"].split() for name, op in ops.items()} == {
        "scale": "Scales in place.".split(),
        "own": "Has its own comment, in two lines.".split(),
        "bare": None,
    }
    assert [(p["name"], p["line"]) for p in result["entry_points"]] == [("scale_kernel", 2)]
    assert "| `by` | `std::optional<double>` | yes |" in page()


def test_the_title_of_a_group_is_not_its_first_ops_comment():
    body = """
        // Activation ops
        // Used in gated layers.
        ops.def("gate() -> ()");
        ops.def("gate_back() -> ()");
        // Layout ops (on the device)
        ops.def("pack() -> ()", &pack);
        // For sm_90
        ops.def("attend_dense() -> ()");
        ops.impl("attend_dense", &pack);

        ops.def("attend_sparse() -> ()");
        // Scales rows
        ops.def("norm_scale() -> ()");
        ops.def("norm_shift() -> ()");
        // Adds two tensors
        ops.def("sum() -> ()");
        ops.def("other() -> ()");
        // Fuses several ops
        // into one launch
        ops.def("fuse() -> ()");
    """
    result = reference(binding=library(body) + "// Layout ops\nvoid pack() {}\n")
    assert {op["name"]: op["comment"].split() for op in result["ops"] if op["comment"]} == {
        "gate": "Used in gated layers.".split(),
        "norm_scale": "Scales rows".split(),
        "sum": "Adds two tensors".split(),
        "fuse": "Fuses several ops into one launch".split(),
    }


def test_entry_points_that_macros_make_are_found_at_their_use():
    files = {
        "k.metal": """
            #define ENTRY(NAME, T) kernel void NAME(device T *x [[buffer(0)]]) { x[0] = 1; }
            #define BOTH(stem) ENTRY(stem##_f32, float) ENTRY(stem##_f16, half)
            BOTH(fill)
            kernel void plain() {}
            ENTRY(last, int);
        """,
        "k.cu": """
            #define JOIN(a, b) a##b
            #define MAKE(n) __global__ void JOIN(tile_, n)(int *x) { printf("}"); }
            #define UNUSED __global__ void never() {}
            namespace { MAKE(8) }
            #ifdef USE_ROCM
            MAKE(64)
            #endif
        """,
    }
    kernels = """
        [kernel.m]
        backend = "metal"
        src = ["k.metal"]
        [kernel.c]
        backend = "cuda"
        src = ["k.cu"]
    """
    result = reference(files, more=kernels, backends=["cuda", "metal"])
    assert sorted((p["file"], p["line"], p["name"]) for p in result["entry_points"]) == [
        ("k.cu", 4, "tile_8"),
        ("k.metal", 3, "fill_f16"),
        ("k.metal", 3, "fill_f32"),
        ("k.metal", 4, "plain"),
        ("k.metal", 5, "last"),
    ]


def test_functions_are_looked_up_as_in_cxx():
    source = """
        void f() {}
        namespace detail { void g() {} }
        namespace b {
        // Computes y = f(x);
        #ifndef OLD
        void f() {}
        #endif
        TORCH_LIBRARY(a, m) { m.def("f", &f); m.def("g", &g); m.def("h", &::f); }
        }
    """
    ops = reference(binding=source)["ops"]
    lines = [[f["line"] for f in op["implementations"][0]["definitions"]] for op in ops]
    assert lines == [[6], [], [1]] and ops[0]["comment"].strip() == "Computes y = f(x);"


def test_an_overloaded_function_is_not_linked():
    source = "void g(int) {}\nvoid g(float) {}\n" + library(f'ops.def("{F}", &g);')
    assert reference(binding=source)["ops"][0]["implementations"][0]["definitions"] == []


def test_entry_points_of_cuda_and_metal():
    files = {
        "a.cu": """
            __global__ void declared(int);
            // __global__ void commented() {}
            #if 0
            __global__ void dead() {}
            #endif
            #ifdef WIDE
            __global__ void wide(long n) {
            #else
            __global__ void narrow(int n) {
            #endif
              const char *brace = "}"; }
            INSTANTIATE(float)
            extern "C" { __global__ BOUNDS(1) void plain() {} }
            template <> __global__ void special<float, 2>(float *) {}
            __device__ void helper() {}
        """,
        "b.metal": "kernel void old(device float *x [[buffer(0)]]) {}\n"
        "template <typename T> [[kernel]] void modern(uint i) {}\nvoid kernel_helper() {}",
    }
    points = reference(files, sources=[BINDING, *files])["entry_points"]
    assert names(points) == ["wide", "narrow", "plain", "special", "old", "modern"]


@pytest.mark.parametrize(
    "function",
    [
        "static_cast<void (*)(int, float)>(&g)",
        "TORCH_FN(static_cast<Tensor (&)(std::vector<int>)>(g))",
        "torch::dispatch(torch::kCUDA, reinterpret_cast<Fn *>(&g))",
        "(void (*)(int))&g",
        "(g)",
    ],
)
def test_an_impl_behind_a_cast_is_resolved(function):
    binding = "void g(int) {}\n" + library(f'ops.def("f() -> ()");\nops.impl("f", {function});')
    (implementation,) = reference(binding=binding)["ops"][0]["implementations"]
    assert implementation["function"] == "g" and implementation["definitions"][0]["line"] == 1
