"""Advice on includes. Each test follows it to the letter, and has a real compiler judge."""

import re
from pathlib import Path

import pytest

from support.builds import S, header, write_pass
from support.compilers import clang, hip_compiler, nvcc
from support.includes import record
from support.programs import analyze, need, profile, run, write

RULES = ["cut-header", "narrow-header"]
SENTENCE = re.compile(r"(Delete|Replace|Include) (.*?) (?:at|after) (`.*?`)\.(?= |$)")
BIG = "#pragma once\nnamespace lib { struct Big { int size; }; }\n"
SMALL = "#pragma once\nnamespace lib { struct Small {}; template <class T> struct Trait {}; }\n"
MAIN = "int main() {}\n"


def include_advice(report):
    items = [item for item in report["advice"] if item["rule"] in RULES]
    assert len(items) <= 1
    return items[0] if items else None


def follow(item):
    """Makes the changes as the text gives them."""
    steps = []
    for verb, headers, places in SENTENCE.findall(item["change"]):
        added = [f"#include {name}\n" for name in re.findall(r'`([<"].*?)`', headers)]
        for path, line in re.findall(r"`(.*?):(\d+)`", places):
            steps.append((path, int(line), verb, added))
    assert steps
    for path, line, verb, added in sorted(steps, reverse=True):
        lines = Path(path).read_text().splitlines(keepends=True)
        lines[line - (verb != "Include") : line] = added
        write(path, "".join(lines))


def includes_of(path):
    return re.findall(r'# *include ([<"].*[>"])', Path(path).read_text())


def advise(files):
    """The advice, once it has been followed. The library is in third_party/lib."""
    library = {
        "third_party/lib/all.h": "#include <lib/small.h>\n#include <lib/big.h>\n",
        "third_party/lib/big.h": BIG,
        "third_party/lib/small.h": SMALL,
    }
    for path, text in (library | files).items():
        write(path, text)
    sources = [path for path in files if path.endswith(".cpp")]
    check = [clang(19), "-std=c++17", "-Ithird_party", "-fsyntax-only", *sources]
    for source in sources:
        record(source)
    item = include_advice(analyze("p"))
    if item:
        follow(item)
    run(*check)
    return item


def test_an_unused_include_is_dropped():
    item = advise({"a.cpp": '// lib::Big\n#include <lib/big.h>\nint Big = sizeof "lib::Big";'})
    assert (item["rule"], item["saving_compile_us"]) == ("cut-header", 2 * S)
    assert item["title"] == "Drop `<lib/big.h>` from `a.cpp`"
    assert includes_of("a.cpp") == []


def test_relative_headers_are_found_from_any_folder():
    write("third_party/lib/big.h", BIG)
    write("own.h", "#pragma once\nstruct Own {};\n")
    record(write("a.cpp", '#include <lib/big.h>\n#include "own.h"\nOwn own;\n'))
    log = Path("p/a.cpp/headers.txt")
    log.write_text(log.read_text().replace(f"file {Path.cwd()}/own.h", "file own.h"))
    assert include_advice(analyze(".", cwd="p"))["saving_compile_us"] == 2 * S


def test_an_umbrella_is_narrowed_to_the_parts_in_use():
    item = advise({"a.cpp": "#include <lib/all.h>\nlib::Small small;\n"})
    assert (item["rule"], item["saving_compile_us"]) == ("narrow-header", 2 * S)
    assert includes_of("a.cpp") == ["<lib/small.h>"]


def test_a_part_in_use_is_named_though_another_header_happens_to_bring_it():
    parts = "".join(f"#include <lib/{name}.h>\n" for name in ["small", "big", "x", "y"])
    library = {"all": parts, "x": "", "y": "", "user": "#include <lib/small.h>\nstruct User {};\n"}
    source = "#include <lib/user.h>\n#include <lib/all.h>\nlib::Small small;\nUser user;\n"
    files = {f"third_party/lib/{name}.h": text for name, text in library.items()}
    advise(files | {"a.cpp": source})
    assert includes_of("a.cpp") == ["<lib/user.h>", "<lib/small.h>"]


def test_an_include_moves_from_a_header_to_the_source_that_needs_it():
    item = advise(
        {
            "common.h": "#pragma once\n#include <lib/big.h>\nint shared();\n",
            "a.cpp": '#include "common.h"\nint a = shared() + sizeof(lib::Big);\n',
            "b.cpp": '#include "common.h"\nint b = shared();\n',
            "c.cpp": '#include "common.h"\nint c = shared();\n',
        }
    )
    assert item["title"] == "Move `<lib/big.h>` out of `common.h`"
    assert item["saving_compile_us"] == 4 * S
    assert includes_of("common.h") == []
    assert includes_of("a.cpp") == ['"common.h"', "<lib/big.h>"]


def test_a_header_that_two_lines_reach_saves_only_when_both_go():
    item = advise(
        {
            "own.h": "#include <lib/big.h>\nint own();\n",
            "a.cpp": '#include <lib/all.h>\n#include "own.h"\nint a = own();\n',
        }
    )
    assert item["saving_compile_us"] == 2 * S
    assert includes_of("a.cpp") + includes_of("own.h") == ['"own.h"']


def test_no_saving_is_promised_for_what_a_library_includes_anyway():
    user = "#include <lib/big.h>\nstruct User {};\n"
    source = "#include <lib/big.h>\n#include <lib/user.h>\nUser user;\n"
    assert not advise({"third_party/lib/user.h": user, "a.cpp": source})


@pytest.mark.parametrize(
    "declared, used",
    [
        ("#define SIZE 4", "int a[SIZE];"),
        ("#define HAS_BIG 1", "#ifdef HAS_BIG\nint a;\n#endif"),
        ("namespace lib { struct Big {}; }", "#ifdef OTHER_GPU\nlib::Big a;\n#endif"),
        ("namespace lib { struct Big {}; }", "#define MAKE(name) lib::Big name"),
        ("namespace lib { struct Big {}; }", "void f() { using namespace lib; Big a; }"),
        ("namespace lib { struct Big {}; }", "namespace l = lib; l::Big a;"),
        ("namespace lib { struct Big { enum { n }; }; }", "#define L lib\nint a = L::Big::n;"),
        ("namespace lib { inline namespace v1 { struct Big {}; } }", "namespace lib { Big a; }"),
        (
            "#define Y_NAMESPACE_BEGIN namespace x {\nY_NAMESPACE_BEGIN struct Small {}; }",
            "lib::Small a; namespace l = x; l::Small b;",
        ),
        ("namespace other { using namespace lib; }", "other::Small a;"),
        ("enum { four = 4 };", "int f(int a) { { int four = 1; a += four; } return a * four; }"),
        ("typedef struct { int n; } big_t;", "static big_t a;"),
        ("typedef int (*callback)(int);", "callback a;"),
        ("namespace lib { int f(Small); }", "int a = f(lib::Small());"),
        ("namespace lib { int operator+(Small, int); }", "int a = lib::Small() + 1;"),
        ("template <> struct lib::Trait<int> { int n; };", "int a = sizeof(lib::Trait<int>);"),
        ('int operator""_k(unsigned long long);', "int a = 4_k;"),
        ("#define KIND(x) const int k##x = 1;\nnamespace lib { KIND(A) }", "int a = lib::kA;"),
    ],
)
def test_an_include_that_is_used_stays(declared, used):
    big = f"#pragma once\n#include <lib/small.h>\n{declared}\n"
    assert not advise({"third_party/lib/big.h": big, "a.cpp": f"#include <lib/all.h>\n{used}\n"})


@pytest.mark.parametrize(
    "declared, used",
    [
        ("int load(int);", "struct A { int load(int); int f() { return load(1); } };"),
        ("int count();", "int f(int count) { return count; }"),
        ("int size();", "struct A { int size; }; int f(A a) { return a.size; }"),
        ("int value();", "#define TWICE(value) (2 * value)\nint a = TWICE(1);"),
        ("namespace lib { struct Big {}; int operator+(Big, Small); }", "lib::Small a;"),
        ("namespace lib { struct Big {}; template <> struct Trait<Big>; }", "lib::Trait<int> a;"),
    ],
)
def test_a_name_that_only_looks_alike_keeps_no_include(declared, used):
    big = f"#pragma once\n#include <lib/small.h>\n{declared}\n"
    assert advise({"third_party/lib/big.h": big, "a.cpp": f"#include <lib/all.h>\n{used}\n"})


@pytest.mark.parametrize(
    "text, stays",
    [
        ("int defined_here() { return 1; }", True),
        ("struct R { R(const char *); };\nstatic R registered(\"name\");", True),
        ("template <class T> struct A {};\ntemplate struct A<int>;", True),
        ("#define DEFINE(x) int x = 1;\nDEFINE(a)", True),
        ("#pragma pack(1)", True),
        ("#define DECLARE(x) struct x {};\nDECLARE(A)", False),
        ("inline int unused() { return 1; }", False),
    ],
)
def test_a_header_that_acts_without_being_named_stays(text, stays):
    item = advise({"big.h": text + "\n", "a.cpp": '#include "big.h"\n' + MAIN})
    assert (item is None) == stays


@pytest.mark.parametrize("before, after", [("#define BIG_MAIN\n", "int a;\n"), ("", "")])
def test_a_library_that_is_included_for_its_definitions_stays(before, after):
    big = "#ifdef BIG_MAIN\n" + MAIN + "#endif\n"
    source = f"{before}#include <lib/big.h>\n{after}"
    assert not advise({"third_party/lib/big.h": big, "a.cpp": source})


def test_a_library_header_that_relies_on_an_earlier_one_keeps_it():
    user = "struct User { lib::Small small; };\n"
    source = "#include <lib/all.h>\n#include <lib/user.h>\nUser user;\n"
    advise({"third_party/lib/user.h": user, "a.cpp": source})
    assert includes_of("a.cpp") == ["<lib/small.h>", "<lib/user.h>"]


def test_an_include_after_the_code_is_no_substitute():
    advise({"a.cpp": "#include <lib/all.h>\nlib::Small small;\n#include <lib/small.h>\n"})
    assert includes_of("a.cpp") == ["<lib/small.h>", "<lib/small.h>"]


def test_a_private_header_is_never_named():
    advise(
        {
            "third_party/lib/small.h": "#include <lib/detail/part.h>\n",
            "third_party/lib/detail/part.h": SMALL,
            "a.cpp": "#include <lib/all.h>\nlib::Small small;\n",
        }
    )
    assert includes_of("a.cpp") == ["<lib/small.h>"]


def test_a_marked_include_stays():
    assert not advise({"a.cpp": "#include <lib/big.h> // IWYU pragma: keep\n" + MAIN})


def test_a_source_that_changed_since_the_build_gets_no_stale_line():
    write("third_party/lib/big.h", BIG)
    write("a.cpp", "#include <lib/big.h>\n" + MAIN)
    record("a.cpp")
    write("a.cpp", "int a;\n" + MAIN)
    assert not include_advice(analyze("p"))


TORCH = {
    "third_party/torch/all.h": "#include <ATen/ATen.h>\n",
    "third_party/ATen/ATen.h": (
        "#include <ATen/core/Tensor.h>\n#include <ATen/TensorOperators.h>\n"
        "#include <ATen/ops/zeros.h>\n#include <ATen/ops/big.h>\n"
    ),
    "third_party/ATen/core/Tensor.h": "#include <ATen/core/TensorBody.h>\n",
    "third_party/ATen/core/TensorBody.h": (
        "#pragma once\nnamespace at { struct Tensor { int numel(); }; }\n"
    ),
    "third_party/ATen/TensorOperators.h": (
        "#include <ATen/core/Tensor.h>\n#include <ATen/ops/big_sum.h>\n"
        "#define BINARY(op) Tensor operator op(Tensor, int);\nnamespace at { BINARY(*) }\n"
    ),
    "third_party/ATen/ops/zeros.h": (
        "#include <ATen/core/Tensor.h>\nnamespace at { Tensor zeros(int); }\n"
    ),
    "third_party/ATen/ops/big.h": "",
    "third_party/ATen/ops/big_sum.h": "",
}


@pytest.mark.parametrize(
    "result, kept",
    [
        ("at::zeros(x.numel() * 2)", ["<ATen/ops/zeros.h>"]),
        ("x * 2", ["<ATen/TensorOperators.h>"]),
    ],
)
def test_pytorch_keeps_the_operators_of_tensors_only_where_they_are_used(result, kept):
    source = f"#include <torch/all.h>\nat::Tensor f(at::Tensor x) {{ return {result}; }}\n"
    advise(TORCH | {"a.cpp": source})
    assert includes_of("a.cpp") == kept


@pytest.mark.parametrize(
    "other, saving", [("/t/c10/util/Half.h", 5 * S), ("/t/ATen/native/cuda/Loops.cuh", None)]
)
def test_a_binding_leaves_a_device_source_unless_its_kernels_need_aten(other, saving):
    """Two device passes are spared 3 s each, and the new source reads c10 once more."""
    events = [header(0, 3, "/t/ATen/core/TensorBody.h"), header(3, 1, other)]
    devices = [f"a-hip-amdgcn-amd-amdhsa-{arch}" for arch in ["gfx908", "gfx90a"]]
    for name in ["a-host-x86_64-pc-linux-gnu", *devices]:
        write_pass(f"b/{name}.json", 10, *events, source="a.hip")
    savings = {item["rule"]: item["saving_compile_us"] for item in analyze("b")["advice"]}
    # Both device passes lose the tensor. The binding file still parses it for the host.
    assert savings.get("split-binding") == saving


@pytest.mark.slow
@pytest.mark.parametrize("compiler", ["clang", "hipcc", "nvcc", "gcc"])
def test_a_real_build_is_narrowed_and_still_compiles(compiler):
    command, source = {
        "clang": lambda: ([clang(19)], "a.cpp"),
        "hipcc": lambda: ([*hip_compiler("hipcc"), "--offload-arch=gfx90a"], "a.hip"),
        "nvcc": lambda: ([nvcc()], "a.cu"),
        "gcc": lambda: ([need("g++")], "a.cpp"),
    }[compiler]()
    big = "template <int N, int M> struct Tree : Tree<N - 1, 2 * M>, Tree<N - 1, 2 * M + 1> {};\n"
    big += "template <int M> struct Tree<0, M> {};\n"
    big += "".join(f"struct Big{n} : Tree<6, {n + 128}> {{ char c; }};\n" for n in range(128))
    write("third_party/lib/big.h", "#pragma once\n" + big)
    write("third_party/lib/small.h", SMALL)
    write("third_party/lib/all.h", "#include <lib/small.h>\n#include <lib/big.h>\n")
    write("own.h", "#include <lib/big.h>\nint own();\n")
    write(source, '#include <lib/all.h>\n#include "own.h"\nint f(lib::Small) { return own(); }\n')
    command += ["-Ithird_party", "-c", source]
    follow(include_advice(profile("--", *command)))
    assert includes_of(source) + includes_of("own.h") == ["<lib/small.h>", '"own.h"']
    run(*command)


@pytest.mark.slow
@pytest.mark.full
def test_cub_is_narrowed_to_the_part_in_use():
    kernel = "__global__ void sum(int *x) { *x = cub::BlockReduce<int, 64>().Sum(*x); }\n"
    command = [nvcc(), "-c", write("a.cu", f"#include <cub/cub.cuh>\n{kernel}")]
    follow(include_advice(profile("--", *command)))
    assert includes_of("a.cu") == ["<cub/block/block_reduce.cuh>"]
    run(*command)
