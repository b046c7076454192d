"""Advice to compile sources as one. A real compiler judges each source that it describes."""

import re

import pytest

from support.builds import S
from support.compilers import clang, nvcc
from support.includes import record
from support.programs import analyze, profile, run, write

BIG = """#pragma once
namespace lib { struct Big {}; inline int pick(long) { return 1; } }
namespace lib { template <class T> struct Box {}; template <class T> int get() { return 0; } }
#define LIB_SIZE 4
#ifdef LIB_WIDE
using Index = long;
#else
using Index = int;
#endif
"""
USES_BIG = "#include <lib/big.h>\n#include <lib/big_too.h>\n"


def unity_advice(report):
    return next((item for item in report["advice"] if item["rule"] == "unity-build"), None)


def write_unity(item):
    names = re.findall(r"`(.*?)`", item["change"])
    return write("all.cu", "".join(f'#include "{name}"\n' for name in names))


def advise(sources, arch="gfx90a", flags=None, headers=None, suffix=".o"):
    """Each source takes 10 s, of which 4 s go to the same two headers. They are built in turn."""
    write("third_party/lib/big.h", BIG), write("third_party/lib/big_too.h", "#pragma once\n")
    for path, text in (headers or {}).items():
        write(path, text)
    for number, (path, text) in enumerate(sources.items()):
        record(write(path, text), arch, (flags or {}).get(path, ()), 10 * number, suffix)
    return unity_advice(analyze("p"))


def compiles(source):
    command = [clang(19), "-xc++", "-Ithird_party", "-Werror", "-fsyntax-only", source]
    return run(*command, status=None).returncode == 0


def test_sources_with_the_same_headers_pay_for_them_once():
    item = advise({f"{name}.cu": f"{USES_BIG}int {name}() {{ return 1; }}\n" for name in "abc"})
    assert (item["title"], item["saving_compile_us"]) == ("Compile 3 sources as 1 unit", 8 * S)
    assert compiles(write_unity(item))


@pytest.mark.parametrize(
    "first, second",
    [
        ("static int f() { return 1; }", "static int f() { return 2; }"),
        ("namespace { constexpr int n = 1; }", "namespace { constexpr int n = 1; }"),
        ("struct Tile {};", "struct Tile {};"),
        ("enum { TILE };", "enum { TILE };"),
        ("using T = int;", "using T = long;"),
        ("#define TILE 8", "#define TILE 16"),
        ("void f(int) {}", "int f(long) { return 0; } int b = f(1);"),
        ('#include "loose.h"', '#include "loose.h"'),
        ('#include "once.h"\nDEFINE(x)', '#include "once.h"\nDEFINE(x)'),
        ('#include "default.h"', '#include "default.h"'),
        ('#include "left.h"\nLeft left;', '#include "right.h"\nRight right;'),
        ("namespace x { int p; } namespace n = x;", "namespace y { int q; } namespace n = y;"),
        ("using lib::Big;", "struct Big {};"),
        ("template struct lib::Box<int>;", "template struct lib::Box< int >;"),
        ("#pragma pack(1)", "struct P { char c; int i; }; static_assert(sizeof(P) == 8);"),
        ("struct Big {};", "using namespace lib; Big big;"),
    ],
)
def test_sources_that_would_not_compile_as_one_stay_apart(first, second):
    headers = {"loose.h": "struct Loose {};\n", "once.h": "#define DEFINE(name) int name;\n"}
    headers["default.h"] = "#ifndef N\n#define N 8\n#endif\nstruct Loose {};\n"
    for name in ("Left", "Right"):
        headers[f"{name.lower()}.h"] = f"#ifndef UTIL\n#define UTIL\nstruct {name} {{}};\n#endif\n"
    sources = {"a.cu": f"{USES_BIG}{first}\n", "b.cu": f"{USES_BIG}{second}\n"}
    assert not advise(sources, headers=headers)
    assert compiles("a.cu") and compiles("b.cu")
    assert not compiles(write("all.cu", '#include "a.cu"\n#include "b.cu"\n'))


@pytest.mark.parametrize(
    "first, second",
    [
        ("using T = int;", "using T = int;"),
        ("#define N 8", "template <int N> struct Row {};"),
        ("using namespace lib;", "struct Big {}; Big big;"),
        ('#include "guarded.h"', '#include "guarded.h"'),
        ("#define TILE 8", "#define TILE 8\nint b = TILE;"),
        ("using namespace lib;", "using namespace lib;"),
        ("using lib::Big;", "using lib::Big;"),
        ("#undef LIB_SIZE", "int size = LIB_SIZE;"),
        ("#pragma pack(push, 1)\nstruct P {};\n#pragma pack(pop)", "struct Q {};"),
        ("int a = lib::get<int>();", "template <> int lib::get<int>() { return 1; }"),
        ("struct Row { lib::Box<int> b; };", "namespace lib { template <> struct Box<int> {}; }"),
        ("namespace n { void Index(); }", "namespace n { Index index; }"),
        ("#include <lib/complex.h>", "template <int I> struct Row {};"),
        ("namespace a { int n; }", "namespace b { int n; }"),
        ('#include "f.h"\nint f() { return 1; }', '#include "f.h"\nint g() { return f(); }'),
    ],
)
def test_sources_that_get_along_in_some_order_are_joined_in_it(first, second):
    sources = {"a.cu": f"{USES_BIG}{first}\n", "b.cu": f"{USES_BIG}{second}\n"}
    headers = {"f.h": "int f();\n", "loose.h": "struct Loose {};\n"}
    headers["third_party/lib/complex.h"] = "#define I 1.0i\n"
    headers["guarded.h"] = '#ifndef GUARDED\n#define GUARDED\n#include "loose.h"\n#endif\n'
    assert compiles(write_unity(advise(sources, headers=headers)))


@pytest.mark.parametrize("directive", ["define", "undef"])
def test_a_source_that_configures_a_library_stays_apart(directive):
    sources = {"a.cu": f"#{directive} LIB_WIDE\n{USES_BIG}", "b.cu": USES_BIG, "c.cu": USES_BIG}
    assert re.findall(r"`.*?(\w+\.cu)`", advise(sources)["change"]) == ["b.cu", "c.cu"]


@pytest.mark.parametrize("names", ["ab", "ba"])
def test_a_source_that_another_includes_stays_apart(names):
    inner, outer = (f"{name}.cu" for name in names)
    write(inner, f"{USES_BIG}struct Inner {{}};\n")
    assert not advise({outer: f'#include "{inner}"\n', inner: f"{USES_BIG}struct Inner {{}};\n"})


@pytest.mark.parametrize(
    "variable, is_joined",
    [
        ("static int count;", False),
        ("__constant__ float weights[8];", False),
        ("static const int limit = 8;", True),
        ("__constant__ int table[] = {1, 2};", True),
        ("extern int total;", True),
    ],
)
def test_sources_keep_their_own_copies_of_a_headers_variable(variable, is_joined):
    sources = {name: f'{USES_BIG}#include "state.h"\n' for name in ("a.cu", "b.cu")}
    assert bool(advise(sources, headers={"state.h": f"#pragma once\n{variable}\n"})) == is_joined


@pytest.mark.parametrize(
    "first, second, is_joined",
    [("float", "float", True), ("float", "int", False), ("T", "T", False)],
)
def test_dynamic_shared_memory_has_one_type_in_a_unit(first, second, is_joined):
    kernel = "template <class T> __global__ void {}() {{ extern __shared__ {} memory[]; }}\n"
    sources = {"a.cu": kernel.format("a", first), "b.cu": kernel.format("b", second)}
    assert bool(advise({name: USES_BIG + text for name, text in sources.items()})) == is_joined


@pytest.mark.parametrize("flag", ["-DTYPE={}", "-I{}", "-include {}.h"])
def test_flags_that_reports_hide_still_keep_sources_apart(flag):
    values = {"a.cu": "half", "b.cu": "float", "c.cu": "float"}
    flags = {name: flag.format(value).split() for name, value in values.items()}
    item = advise(dict.fromkeys(values, USES_BIG), flags=flags)
    assert re.findall(r"`.*?(\w+\.cu)`", item["change"]) == ["b.cu", "c.cu"]
    analyze("p", "--save", "build.snapshot")
    assert unity_advice(analyze("build.snapshot")) == item


def test_programs_other_flags_and_host_sources_get_no_such_advice():
    assert not advise({"a.cu": USES_BIG, "b.cu": f"{USES_BIG}int main() {{}}\n"})
    assert not advise({"a.cu": USES_BIG, "b.cu": USES_BIG}, flags={"a.cu": ["-O3"]})
    assert not advise({"a.cu": USES_BIG, "b.cu": USES_BIG}, arch="host")
    assert not advise({"a.cu": USES_BIG, "b.cu": USES_BIG}, suffix=".cubin")


@pytest.mark.slow
def test_nvcc_units_are_joined_and_keep_their_kernels():
    for name in "abc":
        write(f"{name}.cu", f"__global__ void kernel_{name}(float *x) {{ *x = 1; }}\n")
    report = profile("--", "sh", "-c", f"for s in a b c; do {nvcc()} -c $s.cu; done")
    run(nvcc(), "-c", write_unity(unity_advice(report)))
    assert all(f"kernel_{name}" in run("nm", "all.o").stdout for name in "abc")
