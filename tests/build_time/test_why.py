"""`kernkit why`, from traces and from a snapshot of them."""

import re

import pytest

from support.builds import S, code, function, header, type_, write_pass, write_small_build
from support.compilers import BARE_FLAGS, BARE_HIP, TWO_ARCHS, clang
from support.programs import analyze, answer, kernkit, names, profile, write


@pytest.fixture(params=["traces", "snapshot"])
def build(request):
    """In a: run<int> → loop<3> → body<int> → loop<1>, and loop<3> → leaf<2>."""
    events = [
        header(0, 1, "/p/outer.h"),
        header(0.25, 0.5, "/p/loop.h"),
        function(1, 8, "k::run<int>"),
        function(2, 6, "k::loop<3>"),
        function(2, 4, "k::body<int>"),
        function(3, 1, "k::loop<1>"),
        type_(7, 1, "k::leaf<2>"),
    ]
    write_pass("t/a.json", 20, *events, source="a.cpp")
    kernel = code(11, 3, "_ZN1k3runIiEEvv")
    write_pass("t/a-gfx90a.json", 20, function(0, 1, "k::run<int>"), kernel, source="a.cpp")
    other = [
        header(0, 1, "/p/loop.h"),
        function(1, 2, "k::loop<3>"),
        type_(4, 0.001, "k::loopy<0>"),
    ]
    write_pass("t/b.json", 10, *other, code(6, 1, "_Z5plainv"), source="b.cpp")
    if request.param == "traces":
        return "t"
    kernkit("analyze", "t", "--save", "s.db")
    return "s.db"


def times(rows):
    return [(row["name"], row["total_us"] / S) for row in rows]


def test_a_family(build):
    result = answer("why", "loop", build)
    subject = result["subject"]
    assert (subject["kind"], subject["name"], subject["depth"]) == ("family", "k::loop", 2)
    assert (subject["count"], subject["total_us"], subject["self_us"]) == (3, 8 * S, 4 * S)
    assert times(result["members"]) == [("k::loop<3>", 8), ("k::loop<1>", 1)]
    assert times(result["instantiated_by"]) == [("k::run", 6), (None, 2)]
    assert times(result["instantiates"]) == [("k::body", 3), ("k::leaf", 1)]
    assert times(result["units"]) == [("a.cpp", 6), ("b.cpp", 2)]


def test_a_template(build):
    result = answer("why", "loop<3>", build)
    assert (result["subject"]["kind"], result["subject"]["name"]) == ("template", "k::loop<3>")
    assert times(result["instantiated_by"]) == [("k::run<int>", 6), (None, 2)]
    assert times(result["instantiates"]) == [("k::body<int>", 4), ("k::leaf<2>", 1)]


def test_a_template_too_quick_to_matter_still_has_its_unit(build):
    assert times(answer("why", "loopy<", build)["units"]) == [("b.cpp", 0.001)]


def test_a_kernel_has_its_front_end_and_back_end_time(build):
    as_template = answer("why", "k::run", build, "--kind", "family")
    assert times(as_template["archs"]) == [("host", 8), ("gfx90a", 1)]
    result = answer("why", "k::run", build)
    assert result["subject"]["kind"] == "kernel_family" and result["subject"]["total_us"] > 12 * S
    assert (result["subject"]["backend_us"], times(result["functions"])) == (
        3 * S,
        [("k::run<int>()", 3)],
    )
    assert times(answer("why", "run<int>()", build)["archs"]) == [("gfx90a", 3)]
    assert answer("why", "plain", build)["subject"]["kind"] == "function_family"


def test_a_header(build):
    result = answer("why", "loop.h", build)
    assert times(result["included_by"]) == [(None, 1), ("/p/outer.h", 0.5)]
    assert (result["subject"]["rebuild"]["compiles"], result["subject"]["rebuild"]["total_us"]) == (
        2,
        50 * S,
    )
    text = kernkit("why", "loop.h", build).stdout
    assert re.search(r"Included by\n.*\n +1\.00 s +1 +\S*b\.cpp\n", text)
    assert times(answer("why", "outer", build)["includes"]) == [("/p/loop.h", 0.5)]


def test_a_unit(build):
    result = answer("why", "b.cpp", build)
    assert (names(result["families"]), names(result["headers"])) == (
        ["k::loop", "k::loopy"],
        ["/p/loop.h"],
    )


def test_an_ambiguous_name_lists_candidates_whose_tags_choose(build):
    result = answer("why", "loo", build)
    assert (result["subject"], names(result["candidates"])) == (
        None,
        ["k::loop", "/p/loop.h", "k::loopy"],
    )
    assert "Several names match" in kernkit("why", "loo", build).stdout
    assert answer("why", "loo", build, "--kind", "header")["subject"]["name"] == "/p/loop.h"
    for candidate in answer("why", "loop<", build)["candidates"]:
        chosen = answer("why", candidate["tag"], build)
        assert chosen["subject"]["name"] == candidate["name"] and chosen["units"]


@pytest.mark.parametrize("shortened", ["k::bo…<int>", "body<...>"])
def test_a_shortened_name_can_be_pasted(build, shortened):
    assert answer("why", shortened, build)["subject"]["name"] == "k::body<int>"


@pytest.mark.parametrize(
    "args, message",
    [
        (["bodi"], "did you mean 'body'?"),
        (["zzzzzz"], "has 'zzzzzz' in its name"),
        (["x", "--kind", "y"], "--kind must"),
    ],
)
def test_no_match_is_an_error(build, args, message):
    assert message in kernkit("why", *args, build, status=2).stderr


def test_the_wall_time_is_given_where_there_is_a_schedule():
    text = kernkit("why", "shared.h", write_small_build()).stdout
    assert "1.00 s (5.9% of the build)" in text and "5.00 s of wall time" in text


def test_a_step_is_found_by_its_output():
    assert answer("why", "c.o", write_small_build())["subject"]["name"] == "c.cpp"
    link = answer("why", "app", "b")["subject"]
    assert (link["kind"], link["wall_share_us"]) == ("step", S)
    assert "on the critical path" in kernkit("why", "app", "b").stdout


@pytest.mark.slow
@pytest.mark.parametrize("version", [19, pytest.param(22, marks=pytest.mark.full)])
def test_the_last_profile_gives_source_lines(version):
    write("k.hip", BARE_HIP)
    write("kernkit.toml", "")
    profile("--granularity", 0, "--", clang(version), *BARE_FLAGS, *TWO_ARCHS, "-c", "k.hip")
    result = answer("why", "Count")
    assert result["subject"]["place"] == "k.hip:2"
    assert sorted(names(result["archs"])) == ["gfx908", "gfx90a", "host"]
    assert names(result["lines"]) == ["k.hip:2"]


CUB = "cub::CUB_300001_SM_800_900::"
LAMBDA = "(lambda at /a/folder/deep/in/the/project/include/ck/utility/functional.hpp:31:52)"
LONG_NAMES = [
    f"ck::device::Gemm<ck::layout::RowMajor, ck::layout::{layout}, {'ck::op::Pass, ' * 20}1>"
    "::Invoker::Run"
    for layout in ["RowMajor", "ColumnMajor"]
] + [
    f"ck::static_for<0, 1, 1>::operator()<{LAMBDA}>",
    f"{CUB}Scan<{CUB}detail::Policy, (anonymous namespace)::Sum>",
    f"{CUB}Outer<{CUB}Scan<{CUB}detail::Policy, (anonymous namespace)::Sum>>",
    *(f"ck::Grid<{'x' * 200}{number}>" for number in range(2)),
]


@pytest.mark.parametrize("source", ["a.json", "a.db"])
def test_each_name_in_a_report_can_be_asked_about(source):
    events = [function(at, 0.9 - at / 10, name) for at, name in enumerate(LONG_NAMES)]
    write_pass("a.json", 20, *events, source="a.cpp")
    text = kernkit("analyze", "a.json", "--full", "--save", "a.db").stdout
    rows = text.split("Costliest instantiations")[1].split("\n\n")[0].splitlines()
    for row, name in zip(rows[-len(LONG_NAMES) :], LONG_NAMES):
        result = answer("why", row.split("  ")[-1], source)
        assert result["subject"]["name"] == name and result["instantiated_by"], row


def test_a_name_can_be_typed_as_the_source_has_it():
    families = ["BlockScan", "detail::BlockScanRaking"]
    events = [type_(at, 1, f"{CUB}{name}<int>") for at, name in enumerate(families)]
    write_pass("a.json", 20, *events, code(11, 1, "_ZN3cub17CUB_300001_SM_8004ScanIiEEvv"))
    assert answer("why", "cub::BlockScan", ".")["subject"]["name"] == f"{CUB}BlockScan"
    assert answer("why", "cub::Scan<int>()", ".")["subject"]["kind"] == "function"


def test_a_function_is_found_by_the_name_that_the_json_gives_it():
    write_pass(
        "a.json", 4, code(2.5, 0.5, "_ZN2ck4copyIiEEvT_"), code(3, 0.25, "_ZN2ck4copyIcEEvT_")
    )
    listed = names(analyze("a.json")["functions"])
    assert listed == ["void ck::copy<int>(int)", "void ck::copy<char>(char)"]
    for name, total_us in zip(listed, [500_000, 250_000]):
        assert answer("why", name, "a.json")["subject"]["total_us"] == total_us
