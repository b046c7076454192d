"""The preprocessor, beside a real one and at its limits."""

import ast
import re

import hypothesis
import hypothesis.strategies as st
import pytest

from support.kernel_projects import BINDING, findings, library, project, reference, schemas
from support.programs import names, need, run

F = "f(Tensor x) -> ()"

WORDS = st.sampled_from(["x", "y", "A", "B", "F", "G", "1", "+", "V"])
TOKENS = st.recursive(
    WORDS,
    lambda inner: st.one_of(
        st.builds("F({})".format, inner),
        st.builds("G({}, {})".format, inner, inner),
        st.builds("V({}, {})".format, inner, inner),
        st.builds("({})".format, inner),
        st.builds("{} {}".format, inner, inner),
    ),
    max_leaves=5,
)


@pytest.mark.slow
@pytest.mark.asan
@hypothesis.given(st.lists(TOKENS, min_size=7, max_size=7), st.sampled_from(["", "#y", "x##y"]))
def test_macros_expand_as_in_a_real_preprocessor(bodies, special):
    heads = ["A", "B", "F(x)", f"G(x, y) {special}", "V(x, ...) __VA_ARGS__"]
    source = "".join(f"#define {head} {body}\n" for head, body in zip(heads, bodies))
    source += "#define Q(...) #__VA_ARGS__\n#define QUOTE(...) Q(__VA_ARGS__)\n"
    source += f'TORCH_LIBRARY(a, m) {{ m.def("f(" QUOTE({bodies[5]} {bodies[6]})); }}\n'
    project(binding=source)
    real = run(need("cpp"), "-P", "-xc++", BINDING, status=None)
    hypothesis.assume(real.returncode == 0)
    expected = ast.literal_eval(re.search(r'def\((".*")\);', real.stdout)[1])
    assert schemas(reference(binding=source))[0].replace(" ", "") == expected.replace(" ", "")


EXPRESSIONS = st.recursive(
    st.sampled_from(
        ["0", "1", "7", "0x10u", "TWO", "defined(TWO)", "defined CPU_KERNEL", "USE_ROCM"]
    ),
    lambda inner: st.one_of(
        st.builds(
            "{} {} {}".format, inner, st.sampled_from("|| && == != < >= + * & | ^".split()), inner
        ),
        st.builds("!({})".format, inner),
        st.builds("({} ? {} : {})".format, inner, inner, inner),
    ),
    max_leaves=6,
)


@pytest.mark.slow
@pytest.mark.asan
@hypothesis.given(st.lists(EXPRESSIONS, min_size=8, max_size=8))
def test_conditions_evaluate_as_in_a_real_preprocessor(conditions):
    body = "".join(
        f'#if {c}\nops.def("op{i}() -> ()");\n#endif\n' for i, c in enumerate(conditions)
    )
    ops = reference(binding="#define TWO 1 + 1\n" + library(body), backends=["cpu"])["ops"]
    real = run(need("cpp"), "-P", "-xc++", "-DCPU_KERNEL", BINDING).stdout
    assert [op["name"] for op in ops if op["compiled_for"]] == re.findall(r'"(op\d)', real)


@pytest.mark.parametrize(
    "macros",
    [
        "#define M0 x x\n"
        + "".join(f"#define M{i + 1} M{i} M{i}\n" for i in range(60))
        + "#define GO M60\n",
        "#define F(x) x\n#define GO " + "F(" * 5000 + "1" + ")" * 5000 + "\n",
        "#define C(x) x##x\n#define D(x) C(x)\n#define GO " + "D(" * 60 + "a" + ")" * 60 + "\n",
    ],
    ids=["wide", "deep", "long"],
)
def test_runaway_macros_hit_a_limit(macros):
    result = reference(binding=macros + library('ops.def("before() -> ()", &g);\nGO'))
    assert names(result["ops"]) == ["before"]
    assert findings(result) == [("limit", "error", BINDING, macros.count("\n") + 3)]


def test_huge_macros_outside_registrations_and_include_cycles_do_no_harm():
    macros = "#define M0 x\n" + "".join(f"#define M{i + 1} M{i} M{i}\n" for i in range(60))
    files = {"a.h": '#include "b.h"\n' + macros, "b.h": '#include "a.h"\n#define SELF SELF'}
    binding = '#include "../a.h"\nvoid f() { M60 }\n' + library(f'ops.def("{F}", SELF);')
    result = reference(files, binding, sources=[BINDING, *files])
    assert schemas(result) == [F] and not result["findings"]
