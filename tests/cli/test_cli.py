"""Argument parsing, and the choice of output file and format."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from support.programs import BUILD, KERNKIT, kernkit, run, span, write, write_trace


@pytest.mark.parametrize(
    "args, message",
    [
        (["analyse"], "did you mean 'analyze'?"),
        (["analyze", "--fromat", "json", "."], "did you mean '--format'?"),
        (["analyze", "--format", "jsno", "."], "did you mean 'json'?"),
        (["analyze", "--top", "many", "."], "--top must be a whole number"),
        (["analyze", ".", "--top"], "--top needs a value"),
        (["analyze", ".", "--summary=yes"], "--summary takes no value"),
        (["analyze"], "run `kernkit profile` first"),
        (["analyze", ".", "-o", "no/folder/r.md"], "cannot write no/folder/r.md"),
        (["profile", "--granularity", "-1", "--", "true"], "--granularity must be a whole number"),
        (["profile", "--from", "b", "--preset", "p"], "--from and --preset do not go together"),
        (["profile", "-j2", "--", "make"], "give it to your own command"),
        (["profile", "--"], "a command must follow"),
        (["profile"], "kernkit profile -- make"),
        (["graph", "advice"], "did you mean 'graph advise'?"),
        (["advise"], "did you mean 'graph advise'?"),
        (["grpah", "run"], "did you mean 'graph'?"),
    ],
)
def test_wrong_usage_is_explained(args, message):
    result = kernkit(*args, status=2)
    assert message in result.stderr
    assert (result.stdout, os.listdir()) == ("", [])


@pytest.mark.parametrize(
    "name, start",
    [
        ("r.md", "# Build time"),
        ("r.json", "{"),
        ("r.html", "<!"),
        ("r.txt", "Summary"),
        ("r", "Summary"),
    ],
)
def test_the_extension_picks_the_format(name, start):
    assert kernkit("analyze", write_trace("t/a.json"), "-o", name).stdout == ""
    assert Path(name).read_text().startswith(start)
    assert sorted(os.listdir()) == [name, "t"]


def test_a_failed_run_leaves_the_old_report():
    write("r.md", "# What if\n")
    kernkit("analyze", ".", "-o", "r.md", status=2)
    assert (Path("r.md").read_text(), os.listdir()) == ("# What if\n", ["r.md"])


def test_a_full_disk_is_an_error():
    with open("/dev/full", "w") as full:
        result = subprocess.run(
            [KERNKIT, "analyze", write_trace("a.json")],
            stdout=full,
            stderr=subprocess.PIPE,
            text=True,
        )
    assert (result.returncode, "No space left" in result.stderr) == (2, True)


def test_by_default_json_limits_templates_but_not_families():
    write_trace(
        "a.json",
        *(span("InstantiateClass", 10 + index * 2, 1, f"T{index}<1>") for index in range(150)),
    )
    for top, expected in [([], (150, 100)), (["--top", "3"], (3, 3))]:
        report = json.loads(kernkit("analyze", "a.json", "--format=json", *top).stdout)
        assert (len(report["families"]), len(report["templates"])) == expected


def test_the_installed_program_finds_its_launcher(own_folder):
    run("cmake", "--install", BUILD, "--prefix", own_folder / "prefix")
    write("a.c", "int a;")
    assert "a.c" in run("prefix/bin/kernkit", "profile", "--", "gcc", "-c", "a.c").stdout
