"""When `kernkit diff --fail-over` fails a build, and when it passes one."""

import os
from pathlib import Path

import pytest

from support.builds import S, header, write_log, write_pass
from support.compilers import clang
from support.diffs import MORE_TILES, changes, messages, write_build, write_command, write_end
from support.diffs import write_gcc_build
from support.programs import answer, compact, kernkit, need, profile, rules, run, span, write
from support.programs import write_trace


def gate(status):
    result = answer("diff", "a", "b", "--fail-over", "5%", status=status)
    assert result["failed"] == bool(status)
    return result


def run_ninja(folder, *targets):
    manifest = "rule cc\n  command = rm -f $out && sh $in && touch $out\n"
    manifest += "rule link\n  command = touch $out\n"
    manifest += "build x.o: cc ../x.sh\nbuild y.o: cc ../y.sh\nbuild app: link x.o y.o\n"
    write(f"{folder}/build.ninja", manifest)
    run(need("ninja"), "-C", folder, "-k0", *targets, status=None)


@pytest.mark.parametrize("was_built", [False, True])
def test_a_ninja_build_that_failed_is_no_pass_and_replaces_no_snapshot(was_built):
    write("x.sh", "")
    write("y.sh", "")
    run_ninja("a")
    kernkit("analyze", "a", "--save", "a.db")
    if was_built:
        run_ninja("b")
        Path("b/y.o").unlink()
    write("y.sh", "exit 1")
    run_ninja("b")
    kernkit("analyze", "b", "--save", "b.db")
    for sides in ["a b", "a.db b.db", "b a"]:
        errors = kernkit("diff", *sides.split(), "--fail-over", "5%", status=2).stderr
        assert "build did not make y.o" in errors
    assert "did not make y.o" in kernkit("analyze", "b", "--save", "a.db", status=2).stderr


def test_a_trace_from_before_the_last_edit_is_no_pass():
    write("a.cpp", "")
    write_trace("build/a.json", source="a.cpp")
    kernkit("analyze", "build", "--save", "before.db")
    os.utime("build/a.json", (1e9, 1e9))
    errors = kernkit("diff", "before.db", "build", "--fail-over", "5%", status=2).stderr
    assert "the second build has a trace that is older than its source" in errors
    kernkit("diff", "build", "before.db", "--fail-over", "5%")


def test_ninja_builds_of_the_same_targets_compare_even_when_cleaned():
    write("x.sh", "")
    for folder in "ab":
        run_ninja(folder, "x.o")
    Path("b/x.o").unlink()
    assert "incomplete-build" not in rules(answer("diff", "a", "b"))


def test_a_slowdown_of_everything_is_real_if_the_calibration_does_not_share_it():
    write_build("a")
    write_build("b", [3] * 3, calibration_us=1500)
    result = gate(1)
    assert (round(result["change_percent"]), result["machine_factor"]) == (100, 1.5)


def test_steady_headers_do_not_vouch_for_work_that_the_compiler_does_not_count():
    """As under nvcc, whose host compiler has no trace."""
    headers = [header(at / 4, 0.2, f"/{at}.h") for at in range(20)]
    for side, seconds in [("a", 20), ("b", 28)]:
        events = [span(name, round(at * S), round(n * S), path) for name, at, n, path in headers]
        write(f"{side}/u/host.json", compact([*events, span("ExecuteCompiler", 0, seconds * S)]))
        jobs = [{"source": "/u.cu", "arch": "host", "trace": "host.json"}]
        write_command(f"{side}/u", "/u.cu", seconds, jobs=jobs)
    assert gate(1)["change_us"] == 8 * S


def test_plain_traces_put_nothing_down_to_the_machine():
    write_build("a")
    write_build("b", [1.08] * 3)
    for record in Path().glob("?/*/command.json"):
        record.unlink()
    result = gate(1)
    assert (round(result["change_percent"]), result["machine_factor"]) == (8, 1)


def test_a_bare_log_puts_nothing_down_to_the_machine():
    for side, seconds in [("a", 10), ("b", 11)]:
        write_log(side, [(0, seconds, f"{number}.o") for number in range(6)])
    assert gate(1)["change_us"] == 6 * S


def test_an_old_record_from_a_busy_machine_hides_no_regression():
    write_gcc_build("a", 20, cpu_us=10 * S, calibration_us=0)
    write_gcc_build("b", 15)
    assert gate(1)["change_percent"] > 40


@pytest.mark.parametrize(
    "seconds, speed, change", [(20, 2, 0), (10.5, 1, 0), (12, 1, 8), (30, 2, 20)]
)
def test_units_with_no_detail_are_held_to_the_calibration(seconds, speed, change):
    write_gcc_build("a", 10)
    write_gcc_build("b", seconds, speed=speed)
    assert gate(int(change > 0))["change_us"] == change * S


@pytest.mark.parametrize(
    "members, rule, text",
    [
        ({"arguments": ["-c", "-O3", "-I/x"]}, "other-flags", "12.0 s longer: added `-O3`."),
        ({"compiler_version": "cc 2"}, "other-compiler", "12.0 s longer: `cc 1` became `cc 2`."),
    ],
)
def test_a_change_of_toolchain_is_caught_and_named(members, rule, text):
    write_build("a")
    write_build("b", [1.2] * 3, calibration_us=1000, **members)
    assert messages(gate(1))[rule].endswith(f"for 3 commands, which took {text}")


def test_a_slower_link_is_caught():
    write_gcc_build("a", 10)
    write_gcc_build("b", 10, link=4)
    assert changes(gate(1)["regressions"]) == {("link", "/app"): 3}


def test_a_slower_link_is_caught_in_a_command_that_also_compiles():
    for side, seconds in [("a", 11), ("b", 14)]:
        write_pass(f"{side}/u/host.json", 10)
        jobs = [{"source": "/u.cpp", "arch": "host", "trace": "host.json"}]
        write_command(f"{side}/u", "/u.cpp", seconds, jobs=jobs, arguments=[], output="/app")
    assert changes(gate(1)["regressions"]) == {("link", "/app"): 3}


def test_a_slower_link_is_caught_in_the_log_beside_plain_traces():
    for side, end in [("a", 11), ("b", 14)]:
        write_pass(f"{side}/u.json", 10)
        write_log(side, [(0, 10, "u.o"), (10, end, "libu.so")])
    assert changes(gate(1)["regressions"]) == {("link", "libu.so"): 3}


@pytest.mark.parametrize("side, name", [("a", "first"), ("b", "second")])
@pytest.mark.parametrize(
    "damage, problem",
    [
        (lambda side: write_end(side, status=2), "failed"),
        (lambda side: write_end(side, up_to_date=2), "was incremental"),
        (lambda side: write_end(side, interrupted=True), "was interrupted"),
        (lambda side: write(f"{side}/u1/host.json", '{"traceEvents":[{"'), "has a file that could"),
        (lambda side: Path(f"{side}/u1/host.json").unlink(), "has lost a trace"),
        (lambda side: write_command(f"{side}/x", "/x.c", 1, status=1), "has a command that failed"),
    ],
)
def test_an_incomplete_build_never_passes(side, name, damage, problem):
    write_build("a")
    write_build("b")
    damage(side)
    assert f"the {name} build {problem}" in messages(gate(2))["incomplete-build"]


def test_a_build_with_no_end_or_with_a_failed_shard_never_passes():
    write_gcc_build("a", 10)
    Path(write_gcc_build("b", 10), "build.json").unlink()
    gate(2)
    write_end("b")
    write_end("b/shard", status=1)
    gate(2)


def test_the_cost_of_gccs_own_report_is_no_saving():
    tables = [{"TOTAL": 8 * S}]
    write_gcc_build("a", 10, gcc_tables_us=tables, calibration_us=0)
    write_gcc_build("b", 8, gcc_tables_us=tables)
    assert "-ftime-report" in messages(gate(2))["incomplete-build"]
    write_gcc_build("a", 10, gcc_tables_us=tables)
    write_gcc_build("b", 8, arguments=["-c", "-g"])
    gate(0)


@pytest.mark.parametrize("seconds, peak, change", [(13, 100.2, 0), (13, 102, 12), (15, 100, 20)])
def test_the_same_peak_memory_leaves_more_of_gccs_growth_in_doubt(seconds, peak, change):
    gcc = {"compiler_version": "gcc version 12.2.0", "peak_memory_bytes": 10**8}
    write_gcc_build("a", 10, **gcc)
    gcc["peak_memory_bytes"] = round(peak * 10**6)
    write_gcc_build("b", seconds, **gcc)
    assert gate(1 if change else 2)["change_us"] == change * S


@pytest.mark.parametrize("factor, status", [(1.12, 0), (1.25, 2), (1.4, 2), (1.5, 1)])
def test_the_same_counts_explain_only_a_little_beyond_the_calibration(factor, status):
    write_build("a")
    write_build("b", [factor] * 3, calibration_us=1000)
    gate(status)


@pytest.mark.parametrize(
    "seconds, members, status",
    [
        (14, {}, 0),
        (14, {"input_digest": 8}, 1),
        (14, {"input_digest": 0}, 1),
        (14, {"compiler_version": "cc 2"}, 1),
        (14, {"peak_memory_bytes": 110}, 1),
        (25, {}, 1),
    ],
)
def test_the_same_inputs_show_that_a_slowdown_is_the_machines(seconds, members, status):
    same = {"input_digest": 7, "peak_memory_bytes": 100}
    kernkit("analyze", write_gcc_build("a", 10, **same), "--save", "a.db")
    write_gcc_build("b", seconds, link=seconds / 10, **same | members)
    answer("diff", "a.db", "b", "--fail-over", "5%", status=status)


@pytest.mark.parametrize(
    "seconds, members, digest, status",
    [
        (8, {}, 7, 0),
        (8, {}, 8, 1),
        (8, {"peak_memory_bytes": 110}, 7, 1),
        (8, {"arguments": ["-flto"]}, 7, 1),
        (11, {}, 7, 1),
    ],
)
def test_a_link_of_the_same_objects_is_unchanged(seconds, members, digest, status):
    link = {"kind": "link", "sources": [], "output": "/app", "peak_memory_bytes": 100}
    write_gcc_build("a", 1, input_digest=7), write_gcc_build("b", 1, input_digest=digest)
    write_command("a/app", "", 5, **link)
    write_command("b/app", "", seconds, **link | members)
    gate(status)


@pytest.mark.parametrize("speed", [0.7, 1.3])
def test_unchanged_units_measure_the_machine_for_the_changed_one(speed):
    write_gcc_build("a", 10, input_digest=7)
    write_gcc_build("b", 10 * speed, link=speed, input_digest=7)
    write_command("b/u0", "/p/u0.cpp", 14 * speed, input_digest=8)
    result = gate(1)
    assert (changes(result["regressions"]), result["improvements"]) == (
        {("unit", "u0.cpp"): 4},
        [],
    )


def test_a_renamed_source_is_the_same_unit():
    write_command("a/u", "/p/old.cpp", 10, input_digest=7)
    write_command("b/u", "/p/new.cpp", 12, input_digest=7)
    assert gate(0)["units"] == {"matched": 1, "added": 0, "removed": 0}
    write_command("b/copy", "/p/copy.cpp", 12, input_digest=7)
    assert gate(1)["units"] == {"matched": 1, "added": 1, "removed": 0}


def test_a_disturbed_calibration_does_not_hide_a_slower_link():
    write_gcc_build("a", 10)
    write_gcc_build("b", 10, calibration_us=1300)
    write_command("b/app", "", 4, kind="link", sources=[], output="/app")
    assert gate(1)["change_us"] == 3 * S


def test_a_disturbed_calibration_invents_no_regression():
    write_gcc_build("a", 10, calibration_us=1200)
    write_gcc_build("b", 10)
    assert gate(2)["regressions"] == []


@pytest.mark.parametrize("seconds, status", [(0.03, 0), (0.2, 1)])
@pytest.mark.parametrize("is_recorded", [True, False])
def test_a_tiny_build_may_jitter(seconds, status, is_recorded):
    for side, length in [("a", 0.02), ("b", seconds)]:
        if is_recorded:
            write_gcc_build(side, length, link=length)
        else:
            write_log(side, [(0, length, f"{number}.o") for number in range(4)])
    gate(status)


def test_calibrations_of_different_tasks_correct_nothing():
    write_gcc_build("a", 10, calibration_id=1)
    write_gcc_build("b", 20, calibration_us=2000, calibration_id=2)
    for side in "ab":
        kernkit("analyze", side, "--save", f"{side}.db")
    assert answer("diff", "a.db", "b.db")["change_us"] == gate(1)["change_us"] == 40 * S


@pytest.mark.parametrize("members", [{"wall_us": 26 * S}, {"cpu_us": 26 * S}])
def test_time_in_a_command_but_in_no_pass_is_caught(members):
    """As when ptxas runs after clang's passes."""
    write_build("a")
    write_build("b", **members)
    assert changes(gate(1)["regressions"]) == {("unit", f"/ci/1/src/u{n}.cpp"): 6 for n in range(3)}


@pytest.mark.parametrize(
    "before, after, change, status",
    [(3, 9, 6, 1), (30, 36, 0, 2), (30, 31, 0, 0), (9, 3, 0, 0), (0, 0.3, 0, 0)],
)
def test_a_large_growth_of_the_unrecorded_time_is_caught(before, after, change, status):
    for side, seconds in [("a", before), ("b", after)]:
        write_gcc_build(side, 10)
        write_end(side, cpu_us=round((41 + seconds) * S), unrecorded_cpu_us=round(seconds * S))
    result = gate(status)
    assert result["change_us"] == change * S
    assert [row["kind"] for row in result["regressions"]] == ["unrecorded"] * (change > 0)


@pytest.mark.parametrize("members", [{}, {"arguments": ["-c", "-O3"]}])
def test_a_growth_over_the_limit_but_within_the_noise_does_not_pass(members):
    write_gcc_build("a", 10)
    write_gcc_build("b", 11, **members)
    assert gate(2)["inconclusive"]
    text = kernkit("diff", "a", "b", "--fail-over", "5%", status=2).stdout
    assert "cannot tell: the time grew by 9.8%" in text and "within the limit" not in text
    assert not answer("diff", "a", "b", "--fail-over", "10%")["inconclusive"]


def test_tiny_steps_do_not_count_towards_the_machine_speed():
    for side, quick in [("a", 0.04), ("b", 0.03)]:
        write_log(
            side, [(0, quick, f"{n}.a") for n in range(4)] + [(0, 40, f"{n}.o") for n in range(3)]
        )
    assert answer("diff", "a", "b", "--fail-over", "1%")["regressions"] == []


@pytest.mark.parametrize("limit, status", [("4%", 1), ("4.9", 1), ("5.5%", 0)])
def test_the_gate_sets_the_exit_status_and_the_comment_is_still_written(limit, status):
    kernkit("analyze", write_build("a"), "--save", "a.db")
    write_build("b", extra={1: MORE_TILES})
    text = kernkit(
        "diff", "a.db", "b", "--fail-over", limit, "--format=markdown", status=status
    ).stdout
    assert "+3.00 s (+5.0%)" in text and "`lib::Tile`" in text
    assert ("over the limit" if status else "within the limit") in text


@pytest.mark.parametrize(
    "args, message",
    [
        (["a"], "two snapshots or folders"),
        (["a", "a", "--fail-over", "much"], "a percentage"),
        (["a", "gone"], "gone"),
    ],
)
def test_wrong_usage(args, message):
    write_build("a")
    assert message in kernkit("diff", *args, status=2).stderr


@pytest.mark.slow
def test_a_real_include_is_named_across_two_checkouts():
    for checkout, more in [("old", ""), ("new", "#include <regex>\n")]:
        write(f"{checkout}/a.cpp", f"#include <vector>\n{more}std::vector<int> numbers(3);\n")
        write(f"{checkout}/kernkit.toml", "")
        profile("--save", f"../{checkout}.db", "--", clang(19), "-c", "a.cpp", cwd=checkout)
    regressions = answer("diff", "old.db", "new.db", "--fail-over", "5%", status=1)["regressions"]
    first = {row["kind"]: row["name"] for row in reversed(regressions)}
    assert first["unit"] == "a.cpp" and first["header"].endswith("/regex")


@pytest.mark.slow
def test_an_incremental_make_never_passes_though_no_earlier_profile_is_beside_it():
    write("kernkit.toml", "")
    write("a.c", "int a;\n")
    write("b.c", "int b;\n")
    write("Makefile", "all: a.o b.o\n")
    profile("--dir", "first", "--save", "a.db", "--", "make")
    Path("a.o").unlink()
    profile("--dir", "second", "--save", "b.db", "--", "make")
    assert "b.o" in kernkit("diff", "a.db", "b.db", "--fail-over", "500%", status=2).stderr
    Path("b.c").unlink()
    assert "incomplete-build" not in rules(answer("diff", "a.db", "b.db"))


def test_noise_that_is_small_beside_a_real_change_asks_for_no_second_profile():
    write_gcc_build("a", 10)
    write_gcc_build("b", 11.5)
    assert "unexplained-time" in rules(gate(2))
    write_command("b/new", "/p/new.cpp", 100)
    assert "unexplained-time" not in rules(gate(1))
