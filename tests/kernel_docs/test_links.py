"""Where the links to source code lead."""

import html
import re
import shutil
import urllib.parse
from pathlib import Path

import pytest

from support.kernel_projects import BINDING, commit, git, library, page, project
from support.programs import kernkit, write

SOURCE = "// <b>\n" + library('ops.def("f() -> ()", &g);')


def links_in(path):
    return [html.unescape(link) for link in re.findall(r'<a href="([^"]*)"', path.read_text())]


@pytest.mark.parametrize(
    "remote, url",
    [
        ("git@github.com:a/b.git", "https://github.com/a/b/blob/{commit}/{path}#L3"),
        ("https://me:token@github.com/a/b/", "https://github.com/a/b/blob/{commit}/{path}#L3"),
        ("ssh://git@gitlab.a.org:22/a/b/c", "https://gitlab.a.org/a/b/c/-/blob/{commit}/{path}#L3"),
        ("git@github.com-work:a/b", "https://github.com/a/b/blob/{commit}/{path}#L3"),
        ("ssh://git@ssh.github.com:443/a/b", "https://github.com/a/b/blob/{commit}/{path}#L3"),
        ("git@my-git.a.org:a/b", "https://my-git.a.org/a/b/blob/{commit}/{path}#L3"),
        ("git@bitbucket.org:a/b", "https://bitbucket.org/a/b/src/{commit}/{path}#lines-3"),
        ("/mirrors/b.git", "demo.source/torch-ext/binding.cpp.html#L3"),
    ],
)
def test_a_site_links_to_the_line_in_the_repository(remote, url):
    project(binding=SOURCE, root="a #1")
    write(".gitignore", "site/")
    revision = commit()
    git("remote", "add", "upstream", remote)
    kernkit("docs", "a #1", "-o", "site/demo.html")
    path = f"a%20%231/{BINDING}"
    assert url.format(commit=revision, path=path) in links_in(Path("site/demo.html"))


def test_pages_that_are_committed_stay_current():
    project(binding=SOURCE)
    commit()
    git("remote", "add", "origin", "https://github.com/a/b")
    kernkit("docs")
    kernkit("docs", "--format=html")
    commit()
    kernkit("docs", "--format=html", "--check")
    assert f"https://github.com/a/b/blob/HEAD/{BINDING}#L3" in links_in(Path("docs/demo.html"))
    git("remote", "set-url", "origin", "https://github.com/fork/b")
    kernkit("docs", "--check")


@pytest.mark.parametrize("settings", ["mkdocs.yml", "docs/conf.py"])
def test_markdown_that_becomes_a_site_links_to_the_repository(settings):
    project({settings: ""}, SOURCE)
    commit()
    git("remote", "add", "origin", "https://github.com/a/b")
    kernkit("docs")
    assert f"(https://github.com/a/b/blob/HEAD/{BINDING}#L3)" in Path("docs/demo.md").read_text()


def test_source_url_is_the_address_of_the_given_folder():
    project(binding=SOURCE, root="all/one")
    kernkit("docs", "all", "--source-url", "https://example.org/v1/")
    assert f"(https://example.org/v1/one/{BINDING}#L3)" in Path("all/one/docs/demo.md").read_text()
    text = page("all/one", "--source-url=https://example.org")
    assert f"(https://example.org/{BINDING}#L3)" in text
    assert "must start with" in kernkit("docs", "--source-url=javascript:x", status=2).stderr


@pytest.mark.threaded
def test_a_site_without_its_sources_has_no_dead_link():
    many = [f"src/k{i}.cu" for i in range(101)]
    files = {**dict.fromkeys(many, ""), "odd #?.cu": "__global__ void k() {}"}
    project(files, SOURCE, "def f(): pass", "all/one", name="one", sources=[BINDING, *files])
    project({}, SOURCE, root="all/two", name="two", sources=[BINDING, "missing.cu"])
    kernkit("docs", "all", "--format=html", "-o", "site")
    assert "3 up to date" in kernkit("docs", "all", "--format=html", "-o", "site").stderr
    shutil.rmtree("all")
    site = Path("site").resolve()
    for path in site.rglob("*.html"):
        targets = set()
        for link in links_in(path):
            name, _, anchor = link.partition("#")
            target = (path.parent / urllib.parse.unquote(name)).resolve() if name else path
            assert target.is_relative_to(site) and target.is_file(), link
            assert not anchor or f'id="{anchor}"' in target.read_text(), link
            targets.add(target)
        assert site / "index.html" in targets | {path}
    text = (site / f"one.source/{BINDING}.html").read_text()
    assert re.search(r'id="L3">.*ops\.def', text) and "<b>" not in text


def test_check_sees_an_outdated_source_page():
    project(binding=SOURCE)
    kernkit("docs", "--format=html")
    write(BINDING, SOURCE + "// More.")
    result = kernkit("docs", "--format=html", "--check", status=1)
    assert f"docs/demo.source/{BINDING}.html:" in result.stderr


@pytest.mark.parametrize("root", [".", "sub"])
def test_links_to_a_commit_leave_out_what_it_does_not_have(root):
    kernels = {f"{name}.cu": f"__global__ void {name}() {{}}" for name in ["kept", "edited"]}
    project(kernels, root=root, sources=[BINDING, *kernels, "staged.cu", "untracked.cu"])
    write(".gitignore", "site/")
    revision = commit()
    git("remote", "add", "origin", "https://github.com/a/b")
    for name in ["edited", "staged", "untracked"]:
        write(f"{root}/{name}.cu", f"\n__global__ void {name}() {{}}")
    git("add", f"{root}/staged.cu")
    kernkit("docs", root, "-o", "site/demo.html")
    base = f"https://github.com/a/b/blob/{revision}/{root}/".replace("/./", "/")
    found = {link.removeprefix(base) for link in links_in(Path("site/demo.html")) if ".cu" in link}
    assert found - {"kept.cu"} == {"kept.cu#L1", "edited.cu"}
