"""What `kernkit diff` finds, on builds with planted changes."""

import json
from pathlib import Path

import pytest

from support.builds import S, function, header, write_log, write_pass
from support.compilers import PLAIN, clang
from support.diffs import MORE_TILES, changes, messages, write_build, write_command, write_end
from support.diffs import write_gcc_build
from support.programs import answer, compact, kernkit, need, profile, rules, span, write


@pytest.mark.parametrize("speeds", [(1, 1, 1), (1.6, 1.6, 1.6), (0.5, 0.5, 0.5), (1, 2.5, 1.2)])
@pytest.mark.parametrize("seed", range(3))
def test_a_slower_or_noisy_machine_is_no_change(speeds, seed):
    write_build("a", jitter=0.2, seed=seed)
    write_build("b", speeds, jitter=0.2, seed=seed + 10)
    result = answer("diff", "a", "b")
    assert (result["regressions"], result["improvements"], result["change_us"]) == ([], [], 0)
    assert result["machine_factor"] == pytest.approx(sum(speeds) / 3, rel=0.1)


@pytest.mark.parametrize("speed", [1, 0.6, 2])
def test_more_instantiations_are_caught_on_any_machine(speed):
    write_build("a")
    write_build("b", [speed] * 3, {1: MORE_TILES})
    result = answer("diff", "a", "b")
    assert changes(result["regressions"]) == {
        ("unit", "/ci/1/src/u1.cpp"): 3,
        ("family", "lib::Tile"): 3,
    }
    assert ("Before and After are as measured" in kernkit("diff", "a", "b").stdout) == (speed != 1)
    tile = next(row for row in result["regressions"] if row["kind"] == "family")
    assert (tile["before_us"], tile["after_us"]) == (12 * S, pytest.approx(15 * speed * S, abs=99))
    assert (tile["before_count"], tile["after_count"], tile["unit"]) == (60, 75, "/ci/1/src/u1.cpp")
    assert changes(answer("diff", "b", "a")["improvements"])["family", "lib::Tile"] == round(
        -3 * speed, 1
    )


@pytest.mark.parametrize("speed, text", [(1.5, "50% more time"), (9, "9.0 times as long")])
def test_the_machine_is_described(speed, text):
    assert text in kernkit("diff", write_build("a"), write_build("b", [speed] * 3)).stdout


def test_the_wall_time_is_also_given_without_the_load():
    write_command("a/u", "/p/u.cpp", 10)
    stalls = [{"time_us": 30 * S, "stalled_us": 18 * S}]
    write_command("b/u", "/p/u.cpp", 30, cpu_us=12 * S, stalls=stalls)
    text = " ".join(kernkit("diff", "a", "b").stdout.split())
    assert "Wall time 10.0 s → 30.0 s (+200.0%) Without load 10.0 s → 12.0 s (+20.0%)" in text


@pytest.mark.parametrize("arguments", [["-c"], ["-c", "-DMORE"]])
def test_the_calibration_does_not_hide_new_instantiations(arguments):
    write_build("a", [1.4] * 3, calibration_us=1000)
    write_build("b", extra={1: MORE_TILES * 3}, arguments=arguments)
    assert changes(answer("diff", "a", "b")["regressions"])["family", "lib::Tile"] == 12.6


@pytest.mark.parametrize(
    "arguments, shown",
    [
        (["-DTOKEN=hunter2", "-D", "TILES=16", "-DPIN=4711"], "-DTOKEN=… -DTILES=16 -DPIN=…"),
        (["-Wp,-DA=1,-DB=hunter2", "-DC=-hunter2"], "-Wp,-DA=1,-DB=… -DC=…"),
        (["-Xcompiler", "-O2 -DB=hunter2", "-Xptxas=-v"], "-Xcompiler -O2 -DB=… -Xptxas=-v"),
        (["-Wl,--key,hunter2", "--licence=hunter2", "hunter2"], "-Wl,--key,… --licence=…"),
        (["-fsanitize=undefined", "-include", "/hunter2.h"], "-fsanitize=undefined -include …"),
    ],
)
def test_flags_are_stored_and_shown_without_their_secrets(arguments, shown):
    write_gcc_build("a", 10)
    write_gcc_build("b", 10, arguments=["-c", *arguments])
    write_end("b", command="make -j2 'CFLAGS=-DAPI_KEY=hunter2 -O2' TOKEN=hunter2")
    kernkit("analyze", "b", "--save", "b.db")
    assert b"hunter2" not in Path("b.db").read_bytes()
    assert messages(answer("diff", "a", "b.db"))["other-flags"].endswith(f"added `{shown}`.")


def test_a_regression_in_every_unit_is_not_taken_for_the_machine():
    write_build("a")
    write_build("b", extra=dict.fromkeys(range(3), MORE_TILES))
    assert answer("diff", "a", "b")["change_percent"] == pytest.approx(15, abs=0.1)


def test_one_thing_that_is_slower_with_the_same_counts_is_caught():
    write_build("a", extra={0: [(header, 0.5, "/t.h")]})
    write_build(
        "b", extra={0: [(header, 3.5, "/t.h")]}
    )
    assert changes(answer("diff", "a", "b")["regressions"])["header", "/t.h"] == 3


@pytest.mark.parametrize("jitter", [0, 0.1])
def test_a_smaller_slowdown_is_caught_if_every_unit_has_it(jitter):
    write_build("a", extra=dict.fromkeys(range(3), [(header, 3, "/t.h")]), jitter=jitter)
    write_build("b", extra=dict.fromkeys(range(3), [(header, 5.5, "/t.h")]), jitter=jitter, seed=1)
    assert changes(answer("diff", "a", "b")["regressions"])["header", "/t.h"] == pytest.approx(
        7.5, rel=0.2
    )


def test_a_back_end_that_is_slower_all_over_is_caught():
    for side, length in [("a", 10), ("b", 16)]:
        events = [span("Source", at * S // 4, S // 5, f"/{at}.h") for at in range(20)]
        events += [span("Frontend", 0, 5 * S), span("Backend", 5 * S, (length - 5) * S)]
        write(f"{side}/u.json", compact([*events, span("ExecuteCompiler", 0, length * S)]))
    assert answer("diff", "a", "b")["change_us"] == 6 * S


def test_a_new_header_is_charged_for_what_it_includes():
    write_pass("a/u.json", 10, header(0, 1, "/p/own.h"), source="u.cpp")
    new = [header(0, 4, "/p/own.h"), header(0.5, 3, "/s/regex"), header(1, 2, "/s/bits/regex.h")]
    write_pass("b/u.json", 13, *new, source="u.cpp")
    regressions = answer("diff", "a", "b")["regressions"]
    assert changes(regressions) == {("unit", "u.cpp"): 3, ("header", "/s/regex"): 3}
    assert regressions[1]["included_by"] == "/p/own.h"


@pytest.mark.parametrize(
    "before, after",
    [
        (
            "f()::(lambda at /ci/1/a.h:3:4)::operator()",
            "f()::(lambda at /home/x/a.h:17:9)::operator()",
        ),
        ("cub::CUB_300001_SM_800::Scan", "cub::CUB_300104_SM_800_900::Scan"),
        ("thrust::THRUST_300001_SM_800_NS::sort", "thrust::THRUST_300001_SM_750_860_900_NS::sort"),
        ("rocprim::ROCPRIM_400000_NS::scan", "rocprim::ROCPRIM_400100_NS::scan"),
        ("_GLOBAL__N__1a2b3c4d_4_a_cu_9f::f", "_GLOBAL__N__77aa00ee_4_a_cu_01::f"),
    ],
)
def test_names_are_matched_across_checkouts(before, after):
    write_build("a", family=before)
    write_build(
        "b", extra={0: [(function, 3, f"{after}<x>")] * 3}, root="/home/x/work", family=after
    )
    result = answer("diff", "a", "b")
    assert (result["units"], result["improvements"]) == (
        {"matched": 3, "added": 0, "removed": 0},
        [],
    )
    (family,) = [row for row in result["regressions"] if row["kind"] != "unit"]
    assert (family["name"], family["before_count"], family["after_count"]) == (after, 60, 63)


def test_units_of_one_name_are_matched_by_their_folders():
    for side, root, seconds in [("a", "/one", 5), ("b", "/two/deeper", 10)]:
        write_pass(f"{side}/x/k.json", 2, source=f"{root}/x/k.cpp")
        write_pass(f"{side}/y/k.json", seconds, source=f"{root}/y/k.cpp")
    assert changes(answer("diff", "a", "b")["regressions"]) == {("unit", "/two/deeper/y/k.cpp"): 5}


def test_added_and_removed_units_and_architectures():
    write_build("a")
    write_build("b", (2, 2))
    write_pass("b/u0/gfx908.json", 8)
    source = "/ci/1/src/u0.cpp"
    jobs = [{"source": source, "arch": a, "trace": f"{a}.json"} for a in ["host", "gfx908"]]
    write_command("b/u0", source, 48, 2, jobs=jobs)
    write_pass(
        "b/new.json", 6, source="new.cpp"
    )
    result = answer("diff", "a", "b")
    assert changes(result["regressions"]) == {
        ("arch", "gfx908"): 4,
        ("unit", "/ci/1/src/u0.cpp"): 4,
        ("unit", "new.cpp"): 3,
    }
    assert changes(result["improvements"]) == {("unit", "/ci/1/src/u2.cpp"): -20}


def test_logs_alone_are_compared_step_by_step():
    write_log("a", [(0, 10, f"{number}.o") for number in range(6)])
    write_log("b", [(0, 10, f"{number}.o") for number in range(5)] + [(0, 20, "5.o")])
    result = answer("diff", "a", "b")
    assert (changes(result["regressions"]), rules(result)) == (
        {("unit", "5.o"): 10},
        ["little-detail"],
    )


def test_a_build_with_only_a_log_cannot_be_compared_with_one_that_has_only_traces():
    write_log("a", [(0, 10, "u0.o")])
    write_pass("b/u0.json", 10)
    assert "a has no compiler traces" in kernkit("diff", "a", "b", status=2).stderr


def test_an_incremental_build_is_reported_with_its_side():
    write_log("a", [(0, 1, "a.o"), (0, 5, "b.o")])
    write_log("b", [(0, 1, "a.o"), (0, 5, "b.o"), (0, 1, "a.o")])
    assert messages(answer("diff", "a", "b"))["partial-build"].startswith("Second build: ")


def test_the_comment_stays_short_however_much_changed():
    many = [(function, 1, f"n{number}::{'x' * 3000}<int>") for number in range(100)]
    write_build("a")
    write_pass(
        "b/u0/host.json",
        400,
        *[make(at, 1, name) for at, (make, _, name) in enumerate(many)],
        source="/ci/1/src/u0.cpp",
    )
    assert len(kernkit("diff", "a", "b", "--format=markdown").stdout) < 4000


@pytest.mark.slow
@pytest.mark.parametrize("compiler", ["g++", "clang++-19", "nvcc"])
def test_the_digest_follows_what_is_read_and_not_where_it_is(compiler):
    def digest(checkout, text="int h;\n", value=1000):
        root = Path(checkout).absolute()
        source = root / ("a.cu" if compiler == "nvcc" else "a.cpp")
        write(source, '#include "h.h"\n')
        write(root / "include/h.h", text)
        write(root / "kernkit.toml", "")
        flags = ["-g", f"-I{root}/include", f"-DN={value}", "-MD", "-MF", "a.d", "-c", source]
        profile("--dir", "p", "--", need(compiler), *flags, cwd=root)
        (record,) = root.glob("p/traces/*/command.json")
        return json.loads(record.read_text())["kernkit_command"]["input_digest"]

    first = digest("one")
    assert first and first == digest("another")
    assert first not in [digest("header", text="int g;\n"), digest("macro", value=4000)]


@pytest.mark.slow
def test_real_flags_and_compilers_are_named():
    write("a.cpp", PLAIN)
    profile("--save", "a.db", "--", clang(15), "-O0", "-c", "a.cpp")
    profile("--save", "b.db", "--", clang(19), "-O3", "-c", "a.cpp")
    found = messages(answer("diff", "a.db", "b.db"))
    assert found["other-flags"].endswith("added `-O3`, removed `-O0`.")
    assert "version 15." in found["other-compiler"] and "version 19." in found["other-compiler"]
