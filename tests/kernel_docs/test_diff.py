"""`docs --diff`."""

import os
import shutil
from pathlib import Path

import pytest

from support.kernel_projects import BINDING, commit, git, library, manifest, project, read, tree
from support.assistants import serving
from support.programs import kernkit, write


def changes(*arguments):
    compared = read("--diff", *arguments)["compared"]
    return [change for each in compared for change in each["changes"]]


def op(schema):
    return library(f'ops.def("{schema}", &g);')


@pytest.mark.parametrize(
    "after, breaking, detail",
    [
        ("f(Tensor(b!)  x,int n=1)->Tensor out", None, None),
        ("f(Tensor! x, int n=1, bool more=False) -> Tensor", False, "`more` is new"),
        ("f(Tensor! x, SymInt? n=1) -> Tensor", False, "`n` is `SymInt?`, and was `int`"),
        ("f(Tensor! x, int n=1, *, bool more) -> Tensor", True, "`more` is new and has no default"),
        (
            "f(Tensor! x, int m=0, int n=1) -> Tensor",
            True,
            "`n` moved from position 2 to 3; `m` is new",
        ),
        ("f(Tensor! x) -> Tensor", True, "`n` is gone"),
        ("f(Tensor! y, int n=1) -> Tensor", True, "`x` is called `y` now"),
        ("f(Tensor! x, float n=1) -> Tensor", True, "`n` is `float`, and was `int`"),
        ("f(Tensor! x, int n=2) -> Tensor", True, "`n` defaults to `2`, and did to `1`"),
        ("f(Tensor! x, int n) -> Tensor", True, "`n` has no default now"),
        ("f(Tensor! x, *, int n=1) -> Tensor", True, "`n` must be passed by name now"),
        ("f(Tensor x, int n=1) -> Tensor", True, "`x` is no longer mutated"),
        ("f(Tensor! x, int n=1) -> ()", True, "it returns `()`, and returned `Tensor`"),
    ],
)
def test_changes_to_a_schema(after, breaking, detail):
    project(binding=op("f(Tensor! x, int n=1) -> Tensor"), root="old")
    project(binding=op(after), root="new")
    found = [(change["breaking"], change["detail"]) for change in changes("old", "new")]
    assert found == [(breaking, detail)] * bool(detail)


@pytest.mark.parametrize(
    "before, after, breaking",
    [
        ("(a, b='x')", '(a, b="x")', None),
        ("(a=(1,2), b=['x'])", '(a=(\n1,  # one\n2,\n), b=["x",])', None),
        ("(a=(1,))", "(a=(1))", True),
        ("(a='x y')", "(a='xy')", True),
        ("(a, /, b)", "(c, /, b)", None),
        ("(*args)", "(*rest)", None),
        ("(*, a, b)", "(*, b, a)", None),
        ("(a: int)", "(a: float)", False),
        ("(a, **options)", "(a, b=1, **options)", False),
        ("(a, *, b=1)", "(a, c=2, *, b=1)", False),
        ("(a, b)", "(b, a)", True),
        ("(a)", "(a, /)", True),
        ("(a, *rest)", "(a, b=1, *rest)", True),
        ("(a, **options)", "(a)", True),
    ],
)
def test_changes_to_a_function(before, after, breaking):
    project(init=f"def f{before}: pass", root="old")
    project(init=f"def f{after}: pass", root="new")
    expected = [] if breaking is None else [breaking]
    assert [change["breaking"] for change in changes("old", "new")] == expected


def test_what_comes_and_goes_and_what_only_moves():
    both = 'ops.def("kept() -> ()"); ops.impl("kept", torch::kCUDA, &g);\n'
    old = 'ops.impl("kept", torch::kCPU, &g); ops.def("old() -> ()", &g);'
    classes = "class A:\n  def up(self): ...\n  def gone(self): ...\ndef imported(): ..."
    project(binding=library(both + old), init=classes, root="old")
    classes = "from torch import imported\nclass _B:\n  def up(self): ...\nclass A(_B): ...\nX = 1"
    project(binding=library(both + 'ops.def("new() -> ()", &g);'), init=classes, root="new")
    assert [(c["change"], c["kind"], c["name"], c["breaking"]) for c in changes("old", "new")] == [
        ("changed", "op", "kept", True),
        ("removed", "op", "old", True),
        ("removed", "function", "A.gone", True),
        ("added", "op", "new", False),
        ("added", "variable", "X", False),
    ]
    assert "kept: it no longer runs on CPU" in kernkit("docs", "new", "--diff", "old").stdout


def test_check_fails_on_a_breaking_change_unless_the_version_went_up():
    project(binding=op("f() -> ()"), root="sub")
    write(".gitattributes", "* export-ignore")
    commit()
    kernkit("docs", "sub", "--diff", "HEAD", "--check")
    write(f"sub/{BINDING}", op("g() -> ()"))
    git("add", "-A")
    kernkit("docs", "sub", "--diff", "HEAD")
    result = kernkit("docs", "--diff", "HEAD", "--check", status=1, cwd="sub")
    assert "its version did not go up from 2" in result.stdout
    write("sub/build.toml", manifest().replace("version = 2", "version = 10"))
    kernkit("docs", "sub", "--diff", "HEAD", "--check")
    assert git("status", "--short").split() == ["M", "sub/build.toml", "M", f"sub/{BINDING}"]


@pytest.mark.parametrize(
    "version, status", [("0.10.0", 0), ("0.9.1.1", 0), ("0.9.1rc2", 1), ("0.9", 1), ("", 1)]
)
def test_an_extensions_version_is_compared_by_its_numbers(version, status):
    source = "int f(%s) {}\nPYBIND11_MODULE(m, m) { m.def(\"f\", &f); }"
    tree({"a.cpp": source % "int a", "version.txt": "0.9.1"}, "old")
    tree({"a.cpp": source % "int renamed, int more", "version.txt": version}, "new")
    result = read("new", "--diff", "old", "--check", status=status)
    assert result["compared"][0]["changes"][0]["detail"] == "`more` is new and has no default"


def test_a_folder_of_projects_is_compared_project_by_project():
    for name in ["kept", "gone"]:
        project(binding=op("f() -> ()"), root=name, name=name)
    commit()
    shutil.rmtree("gone")
    project(root="fresh", name="fresh")
    assert [(change["change"], change["name"]) for change in changes("HEAD")] == [
        ("added", "fresh"),
        ("removed", "gone"),
    ]
    kernkit("docs", "--diff", "HEAD", "--check", status=1)


@pytest.mark.parametrize("folder, operands", [("mine", []), (".", ["mine"])])
def test_the_title_names_the_project_whether_or_not_it_is_given(folder, operands):
    project(root="mine"), project(root="old")
    before = os.path.abspath("old")
    page = kernkit("docs", *operands, "--diff", before, "--format=html", cwd=folder).stdout
    assert "mine" in page.partition("<title>")[2].partition("</title>")[0]


@pytest.mark.parametrize("name", ["changes.md", "changes.txt"])
def test_the_report_replaces_only_a_report(name):
    project()
    for _ in range(2):
        kernkit("docs", "--diff", ".", "-o", name)
    write(name, "Mine.")
    kernkit("docs", "--diff", ".", "-o", name, status=2)
    assert Path(name).read_text() == "Mine."


@pytest.mark.parametrize("before", ["nowhere", "--output=planted"])
def test_an_unknown_revision_is_refused(before):
    project()
    commit()
    result = kernkit("docs", f"--diff={before}", status=2)
    assert "is neither a folder nor a git revision" in result.stderr
    assert not os.path.exists("planted")


def test_an_assistant_can_compare_with_a_revision():
    project(binding=op("f() -> ()"))
    commit()
    write(BINDING, "")
    with serving() as client:
        (compared,) = client.call("docs", diff="HEAD")["compared"]
        assert client.refusal("docs", diff="..")
    assert [change["change"] for change in compared["changes"]] == ["removed"]


@pytest.mark.parametrize(
    "parameters, breaking",
    [
        ("const at::Tensor &renamed, int64_t n = 0", []),
        ("std::optional<torch::Tensor> x, int n", [False]),
        ("torch::Tensor x, torch::Tensor n", [True]),
    ],
)
def test_a_pybind11_function_is_compared_as_python_sees_it(parameters, breaking):
    source = 'int f(%s) {}\nPYBIND11_MODULE(m, m) { m.def("f", &f); }'
    tree({"a.cpp": source % "torch::Tensor x, int n"}, "old")
    tree({"a.cpp": source % parameters}, "new")
    assert [change["breaking"] for change in changes("old", "new")] == breaking


@pytest.mark.parametrize(
    "before, after, breaking",
    [
        ("def f(self, a)", "@staticmethod\n def f(a)", []),
        ("def f(self, a, /)", "@classmethod\n def f(cls, b, /)", []),
        ("def f(self, a)", "@staticmethod\n def f(self, a)", [True]),
        ("def f(self)", "@property\n def f(self)", [True]),
        ("@property\n def f(self)", "@functools.cached_property\n def f(self)", []),
        ("def f(self)", "async def f(self)", [True]),
    ],
)
def test_a_method_is_compared_as_it_is_called(before, after, breaking):
    project(init=f"class A:\n {before}: pass", root="old")
    project(init=f"class A:\n {after}: pass", root="new")
    assert [change["breaking"] for change in changes("old", "new")] == breaking


def test_a_list_may_come_to_take_none():
    project(binding=op("f(Tensor[] x) -> ()"), root="old")
    project(binding=op("f(Tensor?[] x) -> ()"), root="new")
    assert [change["breaking"] for change in changes("old", "new")] == [False]
    assert [change["breaking"] for change in changes("new", "old")] == [True]


def test_kw_only_breaks_calls_by_position():
    source = 'int f(int a, int b) {}\nPYBIND11_MODULE(m, m) { m.def("f", &f, "a"_a, %s"b"_a); }'
    tree({"a.cpp": source % ""}, "old")
    tree({"a.cpp": source % "py::kw_only(), "}, "new")
    assert [c["detail"] for c in changes("old", "new")] == ["`b` must be passed by name now"]


@pytest.mark.parametrize(
    "old, new, found", [("p/", "q/", [("removed", "p"), ("added", "q")]), ("", "", [])]
)
def test_renaming_the_package_breaks_its_imports(old, new, found):
    for root, package in [("old", old), ("new", new)]:
        tree({"a.cu": "__global__ void k() {}", f"{package}__init__.py": "def f(): pass"}, root)
    assert [(change["change"], change["name"]) for change in changes("old", "new")] == found


@pytest.mark.parametrize("init", ["", "from . import ops"])
@pytest.mark.parametrize(
    "after, found",
    [
        ({"p/ops.py": "def f(a, b): pass"}, [("changed", "ops.f", True)]),
        ({"p/ops.py": ""}, [("removed", "ops.f", True)]),
        ({"p/ops.py": "from ._own import f"}, []),
        (
            {"p/ops.py": "from ._own import f", "p/_own.py": "def f(): pass"},
            [("changed", "ops.f", True)],
        ),
        ({"p/a/b/c.py": "def g(): pass"}, [("changed", "a.b.c.g", True)]),
        ({"p/_own.py": "", "p/test_ops.py": ""}, []),
        ({"p/more.py": "def h(): pass"}, [("added", "more", False)]),
    ],
)
def test_an_extensions_submodules_count_imported_or_not(init, after, found):
    files = {"a.cu": "__global__ void k() {}", "p/__init__.py": init, "p/a/b/c.py": "def g(a): ..."}
    files |= {f"p/{name}.py": "def f(a): pass" for name in ["ops", "_own", "test_ops"]}
    tree(files, "old")
    tree(files | after, "new")
    assert [(c["change"], c["name"], c["breaking"]) for c in changes("old", "new")] == found


def test_removing_a_submodule_breaks_its_imports():
    files = {"a.cu": "__global__ void k() {}", "p/__init__.py": ""}
    tree(files | {"p/ops.py": "def f(): pass"}, "old")
    tree(files, "new")
    assert [(c["name"], c["breaking"]) for c in changes("old", "new")] == [("ops", True)]
    assert kernkit("docs", "new", "--diff", "old", "--check", status=1).stderr == ""


@pytest.mark.parametrize(
    "after, breaking",
    [
        ("[&](const at::Tensor &renamed, int64_t n) -> int { return 1; }", []),
        ("[](torch::Tensor x, int n, py::kwargs rest) {}", [False]),
        ("[](torch::Tensor x, int n, int more) {}", [True]),
        ("+[](torch::Tensor x, std::string n) {}", [True]),
        ("[] {}", [True]),
    ],
)
def test_a_lambda_is_compared_by_its_parameters(after, breaking):
    source = 'PYBIND11_MODULE(m, m) { m.def("f", %s); }'
    tree({"a.cpp": source % "[](torch::Tensor x, int n) {}"}, "old")
    tree({"a.cpp": source % after}, "new")
    assert [change["breaking"] for change in changes("old", "new")] == breaking


RECORD = "@dataclass\nclass A:\n x: int\n"
INIT = "\n def __init__(self, x): pass"
HEIR = "class _B:\n def __init__(self, %s): pass\nclass A(_B):\n n = 1"
FORWARDS = "\n def __init__(self, *args, **options):\n  super().__init__(*args, **options)"
DIAMOND = """class _Top:\n def __init__(self, %s): pass\nclass _Left(_Top): pass
class _Right(_Top):\n def __init__(self, %s): pass\nclass A(_Left, _Right): pass"""


@pytest.mark.parametrize(
    "before, after, breaks",
    [
        (RECORD, RECORD + " y: int", True),
        (RECORD, RECORD + " y: int = field(repr=False)", True),
        (RECORD, RECORD + " y: list = field(default_factory=list)", False),
        (RECORD, RECORD + " y: int = field(init=False)\n z: ClassVar[int]", False),
        (RECORD, RECORD.replace("dataclass", "dataclass(kw_only=True)"), True),
        (RECORD, "@dataclass\nclass A:\n y: int = field(default=1, kw_only=True)\n x: int", False),
        (RECORD, "@dataclass\nclass _B:\n y: int\n" + RECORD.replace("A:", "A(_B):"), True),
        ("class A(NamedTuple):\n x: int", "class A(NamedTuple):\n x: int\n y: int", True),
        ("class A:" + INIT, RECORD, False),
        ("class A: pass", "class A:" + INIT, True),
        ("class A(nn.Module): pass", "class A(nn.Module):" + INIT, True),
        ("class A: pass", "class A:" + INIT.replace("x", "x=1"), False),
        ("class A(nn.Linear): pass", "class A(nn.Linear):" + INIT, False),
        ("class A(metaclass=ABCMeta): pass", "class A(metaclass=ABCMeta):" + INIT, True),
        (HEIR % "x", HEIR % "x, y", True),
        (HEIR % "x" + FORWARDS, HEIR % "x, y" + FORWARDS, True),
        (HEIR % "x", HEIR % "x" + FORWARDS, False),
        (DIAMOND % ("x", "x"), DIAMOND % ("x, y", "x"), False),
        (DIAMOND % ("x", "x"), DIAMOND % ("x", "x, y"), True),
        ("def A(x): pass", "A = -1", True),
        ("def A(x): pass", "A = {'a': len}", True),
        ("def A(x): pass", "A = {'a': len}['a']", False),
        ("def A(x): pass", "A = lambda x: 1", False),
        ("def A(x): pass", "class A: pass", True),
        ("def A(x): pass", "class A:" + INIT, False),
        ("class A:" + INIT, "def A(): pass", True),
        ("class A:\n @property\n def n(self): pass", "class A:\n n = 1", False),
    ],
)
def test_a_name_must_still_take_its_arguments(before, after, breaks):
    project(init=before, root="old")
    project(init=after, root="new")
    assert any(change["breaking"] for change in changes("old", "new")) == breaks


@pytest.mark.parametrize(
    "f, g, broken",
    [
        ("CompositeExplicitAutograd", "CompositeImplicitAutograd", []),
        ("CompositeExplicitAutograd", "CPU", ["it no longer runs on CUDA"]),
        ("CPU", "CPU", ["it no longer supports CUDA; it supports CPU now"]),
    ],
)
def test_a_composite_implementation_still_serves_cuda(f, g, broken):
    source = """TORCH_LIBRARY(p, m) { m.def("f() -> ()"); m.def("g() -> ()"); }
        TORCH_LIBRARY_IMPL(p, %s, m) { m.impl("f", &f); }
        TORCH_LIBRARY_IMPL(p, %s, m) { m.impl("g", &g); }"""
    tree({"a.cpp": source % ("CUDA", "CUDA")}, "old")
    tree({"a.cpp": source % (f, g)}, "new")
    assert [change["detail"] for change in changes("old", "new") if change["breaking"]] == broken


@pytest.mark.parametrize(
    "source",
    [
        "f = lambda %s: 1",
        "def _g(n, %s, k=0): pass\nf = functools.partial(_g, 1, k=0)",
        "def _g(%s): pass\nf = torch.compile(_g, dynamic=True)",
        "def _g(%s): pass\nf = functools.lru_cache(maxsize=1)(_g)",
        "def _make(n):\n def g(%s): pass\n return g\nf = _make(1)",
        "class _F(Function):\n def forward(x, %s): pass\nf = _F.apply",
    ],
)
def test_a_computed_function_is_compared_by_what_it_takes(source):
    project(init="import functools, torch\n" + source % "a", root="old")
    project(init="import functools, torch\n" + source % "a, b", root="new")
    project(init="def f(a, *, k=0): pass", root="plain")
    assert "`b` is new and has no default" in changes("old", "new")[0]["detail"]
    assert not any(change["breaking"] for change in changes("old", "plain"))


def test_a_wrapper_that_hides_the_arguments_breaks_nothing():
    project(init="def f(a): pass", root="old")
    project(init="def _wrap(g):\n return lambda *a, **k: g(*a, **k)\nf = _wrap(len)", root="new")
    assert [change["breaking"] for change in changes("old", "new")] == [False]


def test_a_class_that_moved_is_still_compared():
    files = {"a.cu": "__global__ void k() {}", "p/__init__.py": "", "p/a.py": "class A:" + INIT}
    tree(files, "old")
    moved = "class A:" + INIT.replace("x", "x, y")
    tree(files | {"p/a.py": "from ._b import A", "p/_b.py": moved}, "new")
    assert [(c["name"], c["breaking"]) for c in changes("old", "new")] == [("a.A", True)]


@pytest.mark.parametrize(
    "name, packages, counts",
    [
        ("q", "find_packages()", True),
        ("q", "['p', 'q']", True),
        ("q", "find_packages(include=['p*'])", False),
        ("q", "find_packages(exclude=('q',))", False),
        ("tools", "find_packages()", False),
    ],
)
def test_a_second_package_counts_if_it_is_installed(name, packages, counts):
    files = {"a.cu": "__global__ void k() {}", "setup.py": f"setup(packages={packages})"}
    files |= {"p/__init__.py": "def f(): pass", "p/a.py": ""}
    tree(files | {f"{name}/__init__.py": "def g(a): pass"}, "old")
    # It is the larger now.
    files |= {f"{name}/_{i}.py": "" for i in range(3)}
    tree(files | {f"{name}/__init__.py": "def g(): pass"}, "new")
    assert [(c["name"], c["breaking"]) for c in changes("old", "new")] == [("q.g", True)] * counts
