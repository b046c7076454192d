"""The ops that C++ registers."""

import pytest

from support.kernel_projects import BINDING, INIT, findings, library, manifest, messages, page
from support.kernel_projects import reference, schemas
from support.programs import by_name, names

F = "f(Tensor x) -> ()"


@pytest.mark.parametrize(
    "source",
    [
        f'TORCH_LIBRARY_EXPAND(TORCH_EXTENSION_NAME, ops) {{ ops.def("{F}"); }}',
        f'STABLE_TORCH_LIBRARY_EXPAND(TORCH_EXTENSION_NAME, m) {{ m.def("{F}"); }}',
        f'TORCH_LIBRARY(space, lib) {{ lib . def ( "{F}" ); }}',
        f'TORCH_LIBRARY_FRAGMENT(a, m) {{ m.def("{F}", {{at::Tag::pt2_compliant_tag}}); }}',
        f'TORCH_LIBRARY_EXPAND(CONCAT(TORCH_EXTENSION_NAME, _x), m) {{ m.def("{F}"); }}',
        f'TORCH_LIBRARY(a, m) {{ m.def(TORCH_SELECTIVE_SCHEMA("{F}")); }}',
        f'TORCH_LIBRARY(a, m) {{ m.def(torch::schema("{F}", c10::AliasAnalysisKind::X)); }}',
        f'TORCH_LIBRARY(a, m) {{ m.def(R"x({F})x"); }}',
        'TORCH_LIBRARY(a, m) { m.def("f(Tensor" /* , int y */\n " x) " // no\n "-> ()"); }',
        'TORCH_LIBRARY(a, m) { m.def("f(Ten\\\nsor\\x20x) -> \\050)"); }',
        f'TORCH_LIBRARY(a, m) {{ m.set_python_module("p").def("{F}"); }}',
        f'void add(torch::Library &lib, int n) {{ lib.def("{F}"); }}\n'
        "TORCH_LIBRARY(a, m) { add(m, 1); }",
        '#define S(n, ...) #n "(" #__VA_ARGS__ ") -> ()"\n'
        "TORCH_LIBRARY(a, m) { m.def(S(f, Tensor x)); }",
        f'#define OPEN(m) TORCH_LIBRARY(a, m)\n#define GO OPEN(z)\nGO {{ z.def("{F}"); }}',
        "#ifdef NEW\nSTABLE_TORCH_LIBRARY(a, m) {\n#else\nTORCH_LIBRARY(a, m) {\n#endif\n"
        f'm.def("{F}"); }}',
        f"int n = 1'000; char c = '\"';\nnamespace {{ TORCH_LIBRARY(a, m) {{ m.def(\"{F}\"); }} }}",
    ],
)
def test_each_form_of_definition_is_found(source):
    assert schemas(reference(binding=source)) == [F]


def test_comments_strings_dead_code_and_pybind_are_not_ops():
    source = """
        // TORCH_LIBRARY(a, m) { m.def("in_comment() -> ()"); }
        const char *text = "TORCH_LIBRARY(a, m) { m.def(\\"in_string() -> ()\\"); }";
        const char *raw = R"(
        TORCH_LIBRARY(a, m) { m.def("in_raw() -> ()"); })";
        #define UNUSED TORCH_LIBRARY(a, m) { m.def("in_macro() -> ()"); }
        TORCH_LIBRARY(a, m) {
          /* m.def("in_block_comment() -> ()"); */
          // a comment that goes on \\
          m.def("in_spliced_comment() -> ()");
        #if 0
          m.def("dead() -> ()"); don't
        #if 1
          m.def("dead_inside() -> ()");
        #endif
        #else
          m.def("real() -> ()");
        #endif
          m.class_<Thing>("Thing").def("method", &Thing::method);
          other.def("not_the_library() -> ()");
        }
        PYBIND11_MODULE(name, m) { m.def("bound", &bound, "text"); }
    """
    assert names(reference(binding=source)["ops"]) == ["real"]


def test_only_listed_files_are_read():
    files = {
        "torch-ext/more.inc": 'ops.def("listed() -> ()");',
        "torch-ext/hidden.inc": 'ops.def("unlisted_header() -> ()");',
        "csrc/old.cpp": library('ops.def("unlisted() -> ()");'),
    }
    binding = library('#include "more.inc"\n#include "hidden.inc"')
    result = reference(files, binding, sources=[BINDING, "torch-ext/more.inc"])
    assert [(op["name"], op["file"], op["line"]) for op in result["ops"]] == [
        ("listed", "torch-ext/more.inc", 1)
    ]
    assert findings(result, "missing-impl") == [("unlisted-include", "error", BINDING, 3)]


def test_macros_of_a_listed_header_make_ops_at_the_line_of_their_use():
    files = {
        "include/deep/make.h": """
            #pragma once
            #define MAKE(n) ops.def("conv" #n "d(Tensor x) -> Tensor"); \\
                            ops.impl("conv" #n "d", torch::kCUDA, &conv##n##d);
        """
    }
    binding = "#include <deep/make.h>\n" + library("MAKE(1)\nMAKE(2)")
    result = reference(files, binding, sources=[BINDING, *files], more='include = ["include"]')
    assert [
        (op["name"], op["line"], op["implementations"][0]["function"]) for op in result["ops"]
    ] == [
        ("conv1d", 3, "conv1d"),
        ("conv2d", 4, "conv2d"),
    ]
    assert not findings(result, "missing-fake")


def test_names_keep_their_overload_and_lose_their_namespace():
    source = 'TORCH_LIBRARY(a, m) { m.def("a::f.out(int x) -> ()").def("g() -> ()"); }'
    ops = reference(binding=source)["ops"]
    assert [(op["name"], op["namespace"]) for op in ops] == [("f.out", "a"), ("g", "a")]
    assert ops[0]["schema"] == "a::f.out(int x) -> ()"


@pytest.mark.parametrize(
    "impl, backends",
    [
        ('ops.impl("f", torch::kCUDA, &g);', ["cuda", "rocm"]),
        ('ops.impl("f", c10::DispatchKey::CPU, TORCH_FN(g));', ["cpu"]),
        ('ops.impl("f", torch::dispatch(c10::kCPU, TORCH_BOX(&g)));', ["cpu"]),
        ('ops.impl("f", c10::DispatchKey::CompositeExplicitAutograd, g);', ["cpu", "cuda", "rocm"]),
        ('ops.impl("f", &g<int, 2>);', ["cpu", "cuda", "rocm"]),
        ('ops.impl("f", torch::kMeta, &g);', []),
        ('ops.impl("f", c10::DispatchKey::AutogradCUDA, &g);', ["cuda", "rocm"]),
        ('#ifndef USE_ROCM\nops.impl("f", torch::kCUDA, &g);\n#endif', ["cuda"]),
        ('}\nTORCH_LIBRARY_IMPL_EXPAND(TORCH_EXTENSION_NAME, CPU, m) { m.impl("f", &g);', ["cpu"]),
    ],
)
def test_backends_are_those_that_compile_an_impl_for_their_tensors(impl, backends):
    result = reference(binding=library(f'ops.def("{F}");\n{impl}'))
    assert result["ops"][0]["backends"] == backends
    assert result["ops"][0]["implementations"][0]["function"].startswith("g")
    assert not result["findings"]


def test_one_name_shows_each_of_its_schemas_with_its_condition():
    body = """
        #if defined(CUDA_KERNEL)
        ops.def("f(Tensor x) -> ()", &g);
        #elif defined(CPU_KERNEL)
        ops.def("f(Tensor x, int y) -> ()", &g);
        #elif defined(XPU_KERNEL)
        ops.def("f(int z) -> ()", &g);
        #endif
        #if CUDA_VERSION >= 12000 || defined(FORCE)
        #ifndef USE_ROCM
        ops.def("h() -> ()", &g);
        #endif
        #endif
    """
    result = reference(binding=library(body))
    assert [(op["condition"], op["backends"]) for op in result["ops"]] == [
        ("defined(CUDA_KERNEL)", ["cuda"]),
        ("defined(CPU_KERNEL)", ["cpu"]),
        ("defined(XPU_KERNEL)", []),
        ("(CUDA_VERSION >= 12000 || defined(FORCE)) && !defined(USE_ROCM)", ["cpu", "cuda"]),
    ]
    assert not result["findings"]
    text = page()
    assert text.count("### `f`") == 1 and "Schema 2 of 3, for CPU" in text
    assert "f(Tensor x, int y) -> ()" in text and "No build of this project compiles" in text


def test_a_schema_may_differ_by_backend_in_its_middle():
    body = 'ops.def("f(Tensor x"\n#ifdef USE_ROCM\n", int wave"\n#endif\n") -> ()", &g);'
    ops = reference(binding=library(body))["ops"]
    assert {op["schema"]: op["backends"] for op in ops} == {
        F: ["cpu", "cuda"],
        "f(Tensor x, int wave) -> ()": ["rocm"],
    }


def test_flags_of_build_toml_decide_conditions():
    body = '#if LEVEL > 1\nops.def("a() -> ()");\n#else\nops.def("b() -> ()");\n#endif'
    result = reference(binding=library(body), more='cxx-flags = ["-DLEVEL=2"]')
    assert names(result["ops"]) == ["a"]


def test_a_macro_with_two_possible_definitions_gives_both():
    macros = (
        '#ifdef X\n#define D ops.def("a() -> ()")\n#else\n#define D ops.def("b() -> ()")\n#endif\n'
    )
    ops = reference(binding=macros + library("D;"))["ops"]
    assert {op["name"]: op["condition"] for op in ops} == {"a": "defined(X)", "b": "!defined(X)"}


@pytest.mark.parametrize(
    "body, expected",
    [
        ('ops.def(kSchema); ops.impl("f", &g);', []),
        ('ops.def("f(Tensor x" MORE ") -> ()", &g);', ["f"]),
        ('ops.def("f(Tensor x"\n#ifdef X\n", int y"\n#endif\n") -> ()", &g);', ["f"]),
        ('REGISTER_ALL(ops); ops.impl("f", &g);', []),
        ('REGISTER_ALL; ops.impl("f", &g);', []),
        ('register_all(ops, "f() -> ()");', []),
        ('auto &m = ops; m.def("f() -> ()");', []),
        ("#include HEADER", []),
        ('} static auto r = torch::RegisterOperators("f", &g); void h() {', []),
    ],
)
def test_what_cannot_be_resolved_is_a_warning_and_raises_no_error(body, expected):
    result = reference(binding=library(body), init="from ._ops import ops\nops.f(1, 2, 3)")
    assert names(result["ops"]) == expected and not any(schemas(result))
    others = findings(result, "unresolved")
    assert findings(result, "undefined-op", "missing-def") == [
        ("unresolved", "warning", BINDING, 2)
    ]
    assert all(severity == "warning" for _, severity, *_ in others)
    assert messages(result).count(f"unless {BINDING}:2 registers that") == len(others)
    assert "may be incomplete" in page() or "only the compiler knows" in page()


def test_a_helper_registers_into_the_block_that_calls_it():
    files = {
        "helpers.cpp": """
            void define(torch::Library &lib) { lib.def("f() -> ()"); }
            void inner(int n, torch::Library &lib) { lib.impl("f", &g); }
            void implement(torch::Library &lib) { ns::inner(1, lib); }
            void unused(torch::Library &lib) { lib.def("unused() -> ()"); UNKNOWN(lib); }
            void encode(MTL::Library *lib) { ASSERT(lib); }
        """
    }
    binding = """
        TORCH_LIBRARY(mine, m) { TORCH_WARN_ONCE("text"); define(m); }
        TORCH_LIBRARY_IMPL(mine, CPU, m) { implement(m); }
    """
    result = reference(files, binding, sources=[BINDING, *files])
    (op,) = result["ops"]
    assert (op["namespace"], op["file"], op["backends"]) == ("mine", "helpers.cpp", ["cpu"])
    assert not result["findings"]


def test_branches_that_exclude_each_other_keep_their_own_impls():
    body = """
        #if NEW
        ops.def("f(int a) -> ()"); ops.impl("f", torch::kCUDA, &g);
        #else
        ops.def("f(int b) -> ()"); ops.impl("f", torch::kCPU, &g);
        #endif
        ops.def(STRINGIFY(TORCH_EXTENSION_NAME) "::own() -> ()", kTags);
        ops.impl("own", torch::kCPU, &g);
        if (fast()) ops.def("h(int a) -> ()", &get_tags); else ops.def("h(int b) -> ()", &g);
    """
    result = reference(binding=library(body), backends=["cpu", "cuda"])
    assert [op["backends"] for op in result["ops"]] == [["cuda"], ["cpu"], ["cpu"]] + [
        ["cpu", "cuda"]
    ] * 2
    assert not result["findings"]


def test_a_key_in_a_variable_is_not_guessed():
    result = reference(binding=library(f'ops.def("{F}");\nops.impl("f", device, &g);'))
    assert findings(result) == [("unresolved", "warning", BINDING, 3)]
    assert "not all can be told" in page()


def test_tvm_ffi_exports():
    files = {
        "build.toml": manifest().replace("[torch]", "[tvm-ffi]"),
        "tvm-ffi-ext/demo/__init__.py": "from ._ops import ops\nops.twice(1)\nops.thrice(1)",
    }
    source = """
        // Doubles.
        void Twice(TensorView out, int n);
        #ifdef CUDA_KERNEL
        TVM_FFI_DLL_EXPORT_TYPED_FUNC(twice, Twice);
        #endif
    """
    result = reference(files, source)
    (op,) = result["ops"]
    assert (op["name"], op["schema"], op["line"], op["backends"]) == ("twice", None, 4, ["cuda"])
    assert findings(result) == [("undefined-op", "error", "tvm-ffi-ext/demo/__init__.py", 3)]
    assert "void Twice(TensorView out, int n)" in page() and "Doubles." in page()


def test_defs_and_impls_need_each_other():
    body = """
        ops.def("lonely() -> ()");
        ops.impl("lonley", torch::kCUDA, &g);
        ops.def("twice() -> ()", &g);
        ops.def("twice() -> ()", &g);
        ops.def("in_python() -> ()");
        ops.def("gpu_only() -> ()");
        ops.impl("gpu_only", torch::kCUDA, &g);
    """
    init = """
        import torch
        from ._ops import add_op_namespace_prefix
        @torch.library.impl(add_op_namespace_prefix("in_python"), "cpu")
        def _(): pass
    """
    foreign = 'TORCH_LIBRARY_IMPL(aten, CUDA, m) { m.impl("add", &g); }'
    result = reference(binding=library(body) + foreign, init=init)
    assert findings(result) == [
        ("missing-impl", "error", BINDING, 2),
        ("missing-def", "error", BINDING, 3),
        ("duplicate-op", "error", BINDING, 5),
    ]
    assert "did you mean `lonely`?" in messages(result)
    assert by_name(result["ops"])["in_python"]["backends"] == ["cpu"]


def test_a_cpu_impl_in_a_cuda_build_is_on_the_cpu():
    body = """
        ops.def("f() -> ()");
        ops.impl("f", torch::kCPU, &slow);
        ops.impl("f", torch::kCUDA, &fast);
    """
    (op,) = reference(binding=library(body), backends=["cuda"])["ops"]
    assert [each["backends"] for each in op["implementations"]] == [["cpu"], ["cuda"]]
    assert "**On CPU:** `slow`" in page() and "**On CUDA:** `fast`" in page()


def test_an_unresolved_registration_excuses_only_what_it_could_register():
    body = """
        ops.def("gemm_" + suffix);
        ops.def("lonely() -> ()");
    """
    init = "from ._ops import ops\nops.gemm_fp8()\nops.typo()"
    assert findings(reference(binding=library(body), init=init), "unresolved") == [
        ("missing-impl", "error", BINDING, 3),
        ("undefined-op", "warning", INIT, 2),
        ("undefined-op", "error", INIT, 3),
    ]
