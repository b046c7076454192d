"""The steps of examples/ci/kernkit.yml, run in a real repository as GitHub's runner would."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest
import yaml

from support.compilers import clang
from support.hip_programs import plain_only
from support.programs import BUILD, ROOT, need, run, write

pytestmark = [plain_only, pytest.mark.slow]

EXAMPLE = ROOT / "examples/ci"
JOBS = yaml.safe_load((EXAMPLE / "kernkit.yml").read_text())["jobs"]

SOURCE = """
template <int N, int Tag> struct Count { static constexpr int value = Count<N - 1, Tag>::value; };
template <int Tag> struct Count<0, Tag> { static constexpr int value = Tag; };
"""


@pytest.fixture(autouse=True)
def repository(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{BUILD}:{os.environ['PATH']}")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("CXX", clang(19))
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary.md"))
    write(tmp_path / ".gitconfig", "[user]\nname = A\nemail = a@example.org\n")
    shutil.copytree(EXAMPLE, "ci")
    run(need("git"), "init", "--quiet")


def commit(counts=None, folder=".", source=SOURCE):
    if counts:
        uses = "".join(f"int count_{tag} = Count<400, {tag}>::value;\n" for tag in range(counts))
        write(f"{folder}/counts.cpp", source + uses)
        write(f"{folder}/kernkit.toml", "")
        write(
            f"{folder}/CMakeLists.txt",
            "cmake_minimum_required(VERSION 3.20)\nproject(p CXX)\nadd_library(p counts.cpp)\n",
        )
    run("git", "add", ".", ":!.kernkit")
    run("git", "commit", "--quiet", "--allow-empty", "--message", "Change")


def run_job(name, event, status=0):
    """The result of its last step."""
    job = JOBS[name]
    wanted = f"github.event_name == '{event}'"
    steps = [step for step in job["steps"] if "run" in step and step.get("if", wanted) == wanted]
    for step in steps:
        shell = {"bash": ["bash", "-eo", "pipefail"], None: ["sh", "-e"]}[step.get("shell")]
        expected = status if step is steps[-1] else 0
        result = run(*shell, "-c", step["run"], env=job.get("env"), status=expected)
    return result


def test_a_change_that_slows_the_build_fails_and_is_named(tmp_path):
    commit(2)
    commit(40)
    run_job("compile-time", "pull_request", status=1)
    assert re.search(r"Template family *\| *`?Count", (tmp_path / "summary.md").read_text())
    assert len(run("git", "worktree", "list").stdout.splitlines()) == 1


def test_main_s_snapshot_spares_the_build_of_the_base():
    commit(40)
    run_job("compile-time", "push")
    commit(2)
    result = run_job("compile-time", "pull_request")
    assert result.stderr.count("Building CXX object") == 1 and "Improvements" in result.stdout


def test_a_project_may_lie_in_a_subfolder_and_take_arguments():
    commit(40, "kernels")
    commit(2, "kernels")
    words = ["../ci/compile-time.sh", "check", "HEAD^", "--", clang(19), "-c", "counts.cpp"]
    assert "Improvements" in run(*words, cwd="kernels").stdout


def test_no_answer_is_not_a_regression_and_leaves_no_snapshot():
    commit(1, source="syntax error")
    assert "shallow clone" in run_job("compile-time", "pull_request", status=2).stderr
    commit(1)
    assert "HEAD^ does not build" in run_job("compile-time", "pull_request", status=2).stderr
    assert list(Path().glob(".kernkit/snapshots/*")) == []


def test_the_docs_gate_marks_the_lines_at_fault():
    shutil.copytree(ROOT / "examples/relu", ".", dirs_exist_ok=True)
    run_job("docs", "pull_request")

    module = Path("torch-ext/relu/functional.py")
    module.write_text(module.read_text() + "ops.gelu()\n")
    page = Path("docs/relu.md").read_text().splitlines(keepends=True)
    write("docs/relu.md", "".join([*page[:3], "An edit by hand.\n", *page[3:]]))
    result = run_job("docs", "pull_request", status=1)
    matcher = json.loads(Path(result.stdout.strip().removeprefix("::add-matcher::")).read_text())
    [pattern] = matcher["problemMatcher"][0]["pattern"]
    assert {
        tuple(match[pattern[part]] for part in ["file", "line", "severity", "code"])
        for match in re.finditer(pattern["regexp"], result.stderr, re.M)
    } == {
        (str(module), str(len(module.read_text().splitlines())), "error", "undefined-op"),
        ("docs/relu.md", "4", "error", "stale-page"),
    }
