"""Signals, full disks and other failures in the commands that run other programs."""

import os
import re
import shlex
import signal
from pathlib import Path

import pytest

from support.hip_programs import plain_only
from support.fault_injection import (
    ALLOCATIONS_TRIED,
    STOP_SIGNALS,
    run_to_end,
    inject,
    on_full_disk,
    not_sanitized,
    start,
    unprivileged,
    wait_for,
)
from support.programs import KERNKIT, analyze, kernkit, need, run, write

EARLIER = ".kernkit/profile/traces.kernkit-previous"
# It writes its process id to `waiting`, and waits until the file `go` exists.
WAITER = """#!/bin/sh
echo $$ > {here}/pid && mv {here}/pid {here}/waiting
echo begun; while [ ! -e {here}/go ]; do sleep 0.02; done
"""
PROJECT = """
cmake_minimum_required(VERSION 3.19)
project(p NONE)
enable_testing()
add_custom_target(quick COMMAND echo made)
add_custom_target(slow COMMAND ${CMAKE_SOURCE_DIR}/waiter USES_TERMINAL)
add_test(NAME passes COMMAND true)
"""


@pytest.fixture
def project(monkeypatch):
    write("CMakeLists.txt", PROJECT)
    write("a.c", "int a;\n")
    write("a.hip", "")
    write("waiter", WAITER.format(here=shlex.quote(os.getcwd()))).chmod(0o755)
    monkeypatch.setenv("KERNKIT_ENGINE", "native")
    monkeypatch.setenv("TMPDIR", os.path.abspath("tmp"))
    monkeypatch.setenv("XDG_CACHE_HOME", os.path.abspath("cache"))
    os.mkdir("tmp")
    yield
    write("go", "")


def start_waiting(*args, **options):
    process = start(*args, **options)
    wait_for(lambda: os.path.exists("waiting") or process.poll() is not None)
    assert process.poll() is None, process.communicate()
    return process


def waiter_has_ended():
    try:
        return ") Z " in Path("/proc", Path("waiting").read_text().strip(), "stat").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return True


def leftovers():
    patterns = ["tmp/*", "cache/kernkit/graph/scratch-*", "**/.kernkit-*.tmp"]
    return [path for pattern in patterns for path in Path().glob(pattern)]


RUNNERS = [
    "build slow",
    "profile -- ./waiter",
    "graph run -- ./waiter",
    "graph cc --compiler ./waiter a.hip",
]


@pytest.mark.parametrize("command", RUNNERS)
@pytest.mark.parametrize("number", STOP_SIGNALS)
def test_a_signal_ends_the_children_and_leaves_nothing(project, command, number):
    process = start_waiting(*command.split())
    process.send_signal(number)
    process.communicate(timeout=120)
    assert process.returncode in [128 + number, -number]
    wait_for(waiter_has_ended)
    assert leftovers() == []


@pytest.mark.parametrize("command", RUNNERS)
def test_even_sigkill_ends_the_children(project, command):
    process = start_waiting(*command.split())
    process.kill()
    process.communicate(timeout=120)
    wait_for(waiter_has_ended)


def test_a_stopped_neighbour_in_an_orphaned_group_gets_no_hangup(project):
    """A service's or a CI job's process group has no shell above it."""
    script = f"""
        sleep 100 & kill -STOP $!
        until grep -q ') T ' /proc/$!/stat; do sleep 0.01; done
        '{KERNKIT}' exec sleep 0.2
        grep -c ') T ' /proc/$!/stat; kill -KILL $!"""
    assert run("sh", "-c", script, start_new_session=True).stdout == "1\n"


def test_a_signal_between_two_steps_removes_the_scratch_folder(project):
    args = ["graph", "cc", "--compiler", "./waiter", "a.hip"]
    assert run_to_end(*args, env=inject("signal", int(signal.SIGINT)))[0] == -signal.SIGINT
    assert os.listdir("cache/kernkit/graph") == []


def test_a_closed_pipe_stops_a_build_and_its_log_is_kept(project, closed_pipe):
    kernkit("configure")
    status, errors = run_to_end("build", "slow", stdout=closed_pipe)
    assert status == 128 + signal.SIGTERM and "cannot write the output: Broken pipe" in errors
    assert "waiter" in kernkit("logs").stdout


def test_a_build_whose_output_is_lost_says_so(project):
    with open("/dev/full", "w") as full:
        status, errors = run_to_end("build", "quick", stdout=full)
    assert status == 2 and "cannot write the output: No space left" in errors
    assert "made" in kernkit("logs").stdout


@pytest.mark.parametrize("command", ["configure -o", "build quick -o", "test --junit"])
def test_a_builds_report_on_a_full_disk_leaves_the_old_one(project, command):
    old = "<testsuites>" if "junit" in command else '{"schema": 1, "old": true}'
    write("out/r.json", old)
    result = on_full_disk("out", *command.split(), "out/r.json")
    assert "cannot write out/r.json: No space left" in result.stderr
    assert [path.read_text() for path in Path("out").iterdir()] == [old]


def test_a_log_that_cannot_be_kept_is_a_warning(project):
    kernkit("configure")
    errors = on_full_disk(".kernkit", "build", "quick", status=0).stderr
    assert re.search("warning: cannot write .*last.log: No space left", errors)


def test_a_second_build_waits_for_the_first_and_clean_refuses(project):
    first = start_waiting("build", "slow")
    second = start("build", "quick")
    assert "Waiting for another kernkit" in second.stderr.readline()
    assert "another kernkit is using" in kernkit("clean", status=2).stderr
    write("go", "")
    assert "made" in second.communicate(timeout=120)[0]
    first.communicate(timeout=120)
    assert (first.returncode, second.returncode) == (0, 0)


def test_a_profile_that_is_running_is_not_cleaned_away(project):
    process = start_waiting("profile", "--", "sh", "-c", "cc -c a.c && ./waiter")
    assert "another kernkit is using" in kernkit("clean", status=2).stderr
    write("go", "")
    process.communicate(timeout=120)
    assert (process.returncode, analyze()["totals"]["units"]) == (0, 1)


def test_a_clean_that_fails_names_the_file_and_can_be_run_again(project):
    kernkit("configure")
    for name in "abcdefgh":
        write(f"build/{name}/kept", "").parent.chmod(0o555)
    errors = unprivileged("clean", status=2).stderr
    assert re.search("cannot remove .*/build/./kept: Permission denied", errors)
    for name in "abcdefgh":
        os.chmod(f"build/{name}", 0o755)
    unprivileged("clean")
    assert not os.path.exists("build")


@pytest.mark.slow
@pytest.mark.parametrize("free", [0, 8192])
def test_a_profile_on_a_full_disk_says_so_and_keeps_the_last(project, free):
    compiler = need("clang-19")
    kernkit("profile", "--", compiler, "-c", "a.c")
    expected = analyze()
    write("b.c", "".join(f"int f{i}(void) {{ return {i}; }}\n" for i in range(200)))
    args = ["profile", "--granularity=0", "--", compiler, "-c", "b.c"]
    assert "No space left" in on_full_disk(".kernkit", *args, free=free).stderr
    assert analyze() == expected


def test_a_profile_that_is_stopped_early_or_killed_keeps_the_last(project):
    def stop(number):
        process = start_waiting("profile", "--", "./waiter")
        process.send_signal(number)
        process.communicate(timeout=120)
        os.remove("waiting")

    kernkit("profile", "--", "cc", "-c", "a.c")
    expected = analyze()
    stop(signal.SIGINT)
    assert analyze() == expected
    stop(signal.SIGKILL)
    (aside,) = re.findall(r"(\S+): an earlier profile", kernkit("analyze", status=2).stderr)
    assert analyze(aside)["totals"] == expected["totals"]


def sources(*paths):
    return sorted(os.path.basename(unit["name"]) for unit in analyze(*paths)["units"])


def test_an_interrupted_profile_keeps_the_previous_until_another_completes(project):
    kernkit("profile", "--", "cc", "-c", "a.c")
    for name in ["b.c", "c.c"]:
        write(name, "int b;\n")
        process = start_waiting("profile", "--", "sh", "-c", f"cc -c {name} && ./waiter")
        process.send_signal(signal.SIGINT)
        (aside,) = re.findall(r"is kept in (\S+)", process.communicate(timeout=120)[1])
        os.remove("waiting")
        assert (sources(), sources(aside)) == ([name], ["a.c"])
    assert "is kept in" not in kernkit("profile", "--", "cc", "-c", "b.c").stderr
    assert sources() == ["b.c"] and not os.path.exists(aside)


@pytest.mark.parametrize("end, status", [("false", 1), ("kill -PIPE $$", 141), ("kill $$", 143)])
def test_a_build_that_fails_keeps_the_previous_profile(project, end, status):
    write("b.c", "int b;\n")
    kernkit("profile", "--", "cc", "-c", "a.c")
    errors = kernkit("profile", "--", "sh", "-c", f"cc -c b.c; {end}", status=status).stderr
    assert EARLIER in errors and analyze()["skipped"] == []
    assert (sources(), sources(EARLIER)) == (["b.c"], ["a.c"])
    kernkit("profile", "--", "true", status=2)
    assert (sources(), sources(EARLIER)) == (["b.c"], ["a.c"])


def test_a_profile_that_is_half_removed_is_never_read(project):
    for name in "bcd":
        write(f"{name}.c", "int b;\n")
    kernkit("profile", "--", "sh", "-c", "cc -c a.c && cc -c b.c")
    killer = inject("removal", "command.json")
    assert run_to_end("profile", "--", "cc", "-c", "c.c", env=killer)[0] == -signal.SIGKILL
    assert sources() == ["c.c"] and analyze()["build"]["command"] == "cc -c c.c"
    kernkit("profile", "--", "sh", "-c", "cc -c d.c; false", status=1)
    assert (sources(), sources(EARLIER)) == (["d.c"], ["c.c"])
    assert not os.path.exists(".kernkit/profile/traces.kernkit-partial")


LIBRARY = """
cmake_minimum_required(VERSION 3.19)
project(p C)
add_library(a a.c)
add_custom_target(first COMMAND true)
add_custom_target(fails COMMAND false DEPENDS a)
"""


@pytest.mark.slow
def test_traces_are_never_joined_to_the_log_of_another_build(project):
    def source_of_schedule(*paths):
        return os.path.basename(analyze(*paths)["schedule"]["source"])

    def timing(*paths):
        return analyze(*paths)["schedule"] | {"source": None}

    write("CMakeLists.txt", LIBRARY)
    kernkit("profile")
    assert source_of_schedule() == source_of_schedule(".kernkit/profile/traces") == ".ninja_log"
    first = timing()
    # Much slower than the first compile, so that the earlier trace would fit in the new log.
    slow = "-DCMAKE_C_FLAGS=-include " + str(write("slow.h", "int x;\n" * 30_000).resolve())
    kernkit("profile", "fails", slow, status=1)
    assert source_of_schedule() == ".ninja_log"
    assert source_of_schedule(EARLIER) == ".ninja_log"
    assert timing(EARLIER) == first
    failed = timing()
    kernkit("profile", "first", status=2)
    assert timing() == failed
    kernkit("profile")
    kernkit("profile", "--", "true", status=2)
    assert source_of_schedule() == ".ninja_log"
    kernkit("profile", "--", "cc", "-c", "a.c")
    assert source_of_schedule() == "traces"


def test_a_log_behind_a_link_in_the_profile_folder_is_left_alone(project):
    log = write("mine/.ninja_log", "# ninja log v5\n")
    kernkit("profile", "--", "cc", "-c", "a.c")
    os.symlink("../../mine", ".kernkit/profile/build")
    kernkit("profile", "--", "cc", "-c", "a.c")
    assert log.exists()


def test_a_read_only_cache_falls_back_to_a_temporary_folder(project):
    os.mkdir("cache", 0o555)
    unprivileged("graph", "cc", "--compiler", "false", "a.hip", status=1)
    os.chmod("tmp", 0o555)
    errors = unprivileged("graph", "cc", "--compiler", "false", "a.hip", status=2).stderr
    assert re.search("cannot create a temporary folder in .*TMPDIR.*Permission denied", errors)


@not_sanitized
@pytest.mark.parametrize(
    "command",
    ["build quick", "test", "profile -- cc -c a.c", "graph cc --compiler false a.hip"],
)
def test_out_of_memory_leaves_no_temporary_files(project, command):
    kernkit("configure")
    usual = kernkit(*command.split(), status=None, env=inject("allocation", 0))
    count = int(usual.stderr.split()[-1])
    for number in range(1, count, count * 4 // ALLOCATIONS_TRIED + 1):
        result = kernkit(*command.split(), status=None, env=inject("allocation", number))
        has_run_out = "out of memory" in result.stderr and result.returncode > 0
        assert has_run_out or result.returncode == usual.returncode, result.stderr
        assert leftovers() == []


@pytest.mark.slow
@plain_only
def test_two_runs_fill_one_cache_at_once(project):
    need("hipcc")
    write("m.hip", '#include <hip/hip_runtime.h>\nint main() { puts("ran"); return hipFree(0); }\n')
    runs = [start("graph", "run", "m.hip") for _ in range(2)]
    assert [(one.communicate()[0], one.returncode) for one in runs] == [("ran\n", 0)] * 2
    again = kernkit("graph", "run", "m.hip")
    assert (again.stdout, "Compiling" in again.stderr, leftovers()) == ("ran\n", False, [])


@pytest.mark.parametrize("name", ["CMakeLists.txt", "CMakePresets.json", "CMakeUserPresets.json"])
@pytest.mark.parametrize(
    "command", ["build --preset p", "configure --list-presets", "profile", "profile --from b"]
)
def test_cmake_is_not_left_to_wait_on_a_pipe(project, command, name):
    run("cmake", "-B", "b")
    Path(name).unlink(missing_ok=True)
    os.mkfifo(name)
    assert f"{name} is a pipe or a device" in kernkit(*command.split(), status=2).stderr


def test_the_doctor_names_a_broken_link(project):
    os.remove("CMakeLists.txt")
    os.symlink("gone", "CMakeLists.txt")
    assert re.search(r"CMakeLists.txt:\s+No\s+such", kernkit("doctor", status=1).stdout)


@pytest.mark.parametrize("shift", ["", "x"])
@pytest.mark.parametrize("command, status", [("profile", 2), ("configure", 1)])
def test_a_long_error_is_cut_between_characters(project, command, status, shift):
    write("CMakeLists.txt", PROJECT + f'message(FATAL_ERROR "{shift}{"é" * 5000}")\n')
    errors = kernkit(command, status=status).stderr
    assert "éééé" in errors and "\ufffd" not in errors


def test_a_folder_that_cannot_be_created_leaves_no_parents(project):
    os.mkdir("mine")
    errors = kernkit("profile", "--dir", "mine/y/z/" + "n" * 300, status=2).stderr
    assert "File name too long" in errors and os.listdir("mine") == []
