"""A value passed with `-e NAME` appears on no command line, label, log, report or dry run."""

import contextlib
from pathlib import Path

import pytest

from support.engines import on_engines

MARK = "9f3aQ7"
ENV = {"TOKEN": f"tok<&{MARK}>en"}

CMAKE = r"""cmake_minimum_required(VERSION 3.19)
project(p NONE)
enable_testing()
message(STATUS "configured with $ENV{TOKEN}")
add_custom_target(echo ALL sh ${CMAKE_SOURCE_DIR}/echo.sh)
add_test(NAME leaks COMMAND sh -c "printenv TOKEN; exit 1")
"""
# The value arrives in two pieces, and the output ends with its start.
ECHO = 'printf "built with %.6s" "$TOKEN"; sleep 0.05; echo "${TOKEN#??????}"; printf tok'


@on_engines("native", full=["docker"])
def test_output_is_masked_in_the_log_and_the_reports(checkout):
    checkout.write("CMakeLists.txt", CMAKE)
    checkout.write("echo.sh", ECHO)
    env = ENV | {"CMAKE_GENERATOR": "Unix Makefiles"}
    result = checkout.kernkit(
        "test", "-e", "TOKEN", "--format=json", "--junit=r.xml", env=env, status=8
    )
    log, junit = checkout.kernkit("logs").stdout, (checkout.root / "r.xml").read_text()
    for text in [result.stdout, result.stderr, log, junit]:
        assert MARK not in text and "${TOKEN}" in text
    assert "built with ${TOKEN}\ntok" in log


@on_engines("native")
def test_exec_masks_its_report_but_not_the_commands_own_output(checkout):
    command = ["-e", "TOKEN", "sh", "-c", ECHO]
    assert checkout.json("exec", *command, env=ENV)["output"] == "built with ${TOKEN}\ntok"
    assert ENV["TOKEN"] in checkout.output(*command, env=ENV)


@on_engines("native")
@pytest.mark.parametrize("where", ["--engine=native", "--image=x"])
def test_a_dry_run_has_no_value_however_short(checkout, where):
    arguments = ["--dry-run", where, "-e", "TOKEN", "-e", "PIN", "echo", ENV["TOKEN"]]
    plan = checkout.output(*arguments, env=ENV | {"PIN": "Zq1"})
    assert MARK not in plan and "Zq1" not in plan
    assert ("-e TOKEN -e PIN " in plan) == (where == "--image=x")


@on_engines("docker", full=["podman"])
def test_no_process_or_container_shows_the_value(checkout):
    script = "printenv TOKEN; exec sleep 600"
    with checkout.popen("exec", "-e", "TOKEN", "sh", "-c", script, env=ENV) as process:
        value = process.stdout.readline()
        shown = checkout.engine.client("inspect", *checkout.engine.containers()).stdout.encode()
        for path in Path("/proc").glob("[0-9]*/cmdline"):
            with contextlib.suppress(OSError):
                shown += path.read_bytes()
        process.terminate()
    assert value == ENV["TOKEN"] + "\n" and MARK.encode() not in shown


@pytest.mark.slow
@on_engines("native")
def test_a_profile_does_not_record_the_value(checkout):
    checkout.write("a.c", "int a;\n")
    command = ["gcc", f"-DKEY={ENV['TOKEN']}", "-c", "a.c"]
    arguments = ["-e", "TOKEN", "--format=json", "--save=s.db", "--", *command]
    result = checkout.kernkit("profile", *arguments, env=ENV)
    records = [path.read_text() for path in checkout.root.glob(".kernkit/profile/**/*.json")]
    assert any("-DKEY=${TOKEN}" in text for text in records)
    snapshot = (checkout.root / "s.db").read_text("latin-1")
    assert MARK not in "".join([result.stdout, result.stderr, snapshot, *records])
