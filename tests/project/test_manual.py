"""The manual is true: its commands and tool calls work, and its links resolve."""

import json
import os
import re
import shutil
import sys

import pytest
from markdown_it import MarkdownIt

from support import manual_project
from support.assistants import serving
from support.programs import BUILD, ROOT, kernkit, need, run

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
COMMAND = re.compile(r"(\$ )?(?:source <\(|\w+='|make \w+='|)(?:kernkit|ck-[a-z-]+) [\w-]|cd ")


def tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text())


def blocks(page, *languages):
    return [t.content for t in tokens(page) if t.type == "fence" and t.info in languages]


def commands(page):
    """Those of each block. One that is shown with its output starts with "$ "."""
    texts = [text.replace("\\\n", "") for text in blocks(page, "sh", "console", "")]
    found = [[line for line in text.splitlines() if COMMAND.match(line)] for text in texts]
    return [lines for lines in found if "kernkit " in "".join(lines)]


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    need("hipcc")
    home = tmp_path_factory.mktemp("manual")
    for folder in ["project", "bin", "traces"]:
        (home / folder).mkdir()
    (home / "bin/python").symlink_to(sys.executable)
    env = {
        "HOME": str(home),
        "XDG_CACHE_HOME": str(home / "cache"),
        "KERNKIT_SYSROOT": str(home),
        "PATH": f"{BUILD}:{home}/bin:{os.environ['PATH']}",
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(home / "project")
        for name, value in env.items():
            patch.setenv(name, value)
        env |= manual_project.write_project()
    run("cp", "-a", home / "project", home / "pristine")
    return home, env


@pytest.fixture
def fresh_project(prepared, monkeypatch):
    """A build folder cannot be moved, so the project is put back in its place."""
    home, env = prepared
    for name, value in env.items():
        monkeypatch.setenv(name, value)

    def enter():
        monkeypatch.chdir(home)
        shutil.rmtree("project"), run("cp", "-a", "pristine", "project")
        monkeypatch.chdir("project")

    return enter


def run_lines(lines):
    for line in lines:
        if line.startswith("cd "):
            os.chdir(line.split()[1])
            continue
        # A gate may fail, and a command that is shown with its output may show an error.
        allowed = [0, 1] if re.search(r"^\$ |--fail-over|kernkit doctor", line) else [0]
        # No test fetches an image.
        command = line.removeprefix("$ ").replace("--pull", "--pull --dry-run")
        result = run("bash", "-c", command, status=None, input="")
        assert result.returncode in allowed, f"{line}\n{result.stderr}"


@pytest.mark.slow
@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if commands(page)],
    ids=lambda page: page.stem,
)
def test_the_commands_of_a_page_work(page, fresh_project):
    for lines in commands(page):
        fresh_project()
        run_lines(lines)


@pytest.mark.slow
def test_the_examples_of_help_work(fresh_project):
    for command in json.loads(kernkit("help", "--format=json").stdout)["commands"]:
        for example in command["examples"]:
            fresh_project()
            run_lines([example["line"]])


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "mcp")], ids=lambda page: page.stem
)
def test_the_tool_calls_of_a_page_work(page, fresh_project):
    fresh_project()
    with serving() as client:
        for line in "".join(blocks(page, "mcp")).splitlines():
            tool, arguments = line.split(" ", 1)
            client.call(tool, **json.loads(arguments))


def links(page):
    inner = [child for token in tokens(page) for child in token.children or []]
    return [
        token.attrs.get("href") or token.attrs["src"]
        for token in inner
        if token.type in ["link_open", "image"]
    ]


def anchors(page):
    found = tokens(page)
    titles = [found[i + 1].content for i, token in enumerate(found) if token.type == "heading_open"]
    return [re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_resolve(page):
    for link in links(page):
        if not link.startswith("https://"):
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            assert target.exists() and (not anchor or anchor in anchors(target)), link


def test_every_page_can_be_reached_from_the_readme():
    reached = [ROOT / "README.md"]
    for page in reached:
        targets = {(page.parent / link.partition("#")[0]).resolve() for link in links(page)}
        reached += [other for other in PAGES if other in targets and other not in reached]
    assert sorted(reached) == sorted(PAGES)
