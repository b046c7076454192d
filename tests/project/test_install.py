"""What users get: the package, `cmake --install`, and a clone."""

import os
import re
import shutil
from pathlib import Path

import pytest

from support.compilers import PLAIN, clang
from support.hip_programs import plain_only
from support.programs import BUILD, ROOT, kernkit, need, run, write

pytestmark = [plain_only, pytest.mark.slow]

JOBS = ["build_time", "workspace", "docs", "graph_advise", "graph_run", "mcp"]


@pytest.fixture(scope="session")
def deb(tmp_path_factory):
    """Made as `./dev package` makes it, but under a umask that would spoil a careless one."""
    need("dpkg-shlibdeps")
    folder = tmp_path_factory.mktemp("package")
    maintainer = {"DEBFULLNAME": "A Packager", "DEBEMAIL": "packager@example.org"}
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder, env=maintainer, umask=0o077)
    [path] = folder.glob("*.deb")
    return path


@pytest.fixture
def usr(deb, own_folder):
    root = own_folder / "a root"
    run("dpkg-deb", "--extract", deb, root)
    return root / "usr"


def field(deb, name):
    return run("dpkg-deb", "--field", deb, name).stdout.strip()


def packages_in(deb, name):
    return set(re.findall(r"(?:^|[,|] )([a-z][\w.+-]*)", field(deb, name)))


def run_every_job(programs, examples, *jobs):
    need("hipcc")
    path = {"PATH": f"{programs}:{os.environ['PATH']}"}
    output = run(ROOT / "tests/install/every-job", examples, *jobs, env=path).stdout
    assert output.splitlines() == [f"ran {job}" for job in jobs or JOBS]


def test_the_package_runs_every_job(usr):
    run_every_job(usr / "bin", usr / "share/doc/kernkit/examples")


def test_the_package_holds_no_path_into_the_checkout(usr):
    files = [path for path in usr.rglob("*") if path.is_file()]
    assert files and [path for path in files if f"{ROOT}/".encode() in path.read_bytes()] == []


def test_a_link_to_the_built_program_finds_its_helpers(own_folder):
    for program in ["kernkit", "kernkit-graph-cc"]:
        Path(program).symlink_to(BUILD / program)
    write("a.cpp", PLAIN)
    assert "1 unit" in run("./kernkit", "profile", "--", clang(19), "-c", "a.cpp").stdout
    need("hipcc")
    run("./kernkit-graph-cc", "-c", "a.cpp", "-o", "b.o")
    assert Path("b.o").exists()


@pytest.mark.full
def test_a_clone_runs_every_job_and_once_installed_can_go(own_folder):
    if run(need("git"), "-C", ROOT, "rev-parse", "--show-prefix", status=None).stdout != "\n":
        pytest.skip("this is not a git checkout")
    clone, prefix = own_folder / "a clone", own_folder / "prefix"
    run("git", "clone", "--quiet", ROOT.as_uri(), clone)
    # Unoptimised, it builds in a third of the time. CI would make its warnings errors.
    run(clone / "dev", "build", env={"CMAKE_BUILD_TYPE": "None", "CI": ""})
    assert run("git", "-C", clone, "status", "--porcelain").stdout == ""
    Path("links").mkdir()
    for program in ["kernkit", "kernkit-graph-cc"]:
        Path("links", program).symlink_to(clone / "build" / program)
    run_every_job(own_folder / "links", clone / "examples")

    run("cmake", "--install", clone / "build", "--prefix", prefix)
    shutil.rmtree(clone)
    moved = prefix.rename(own_folder / "moved")
    run_every_job(moved / "bin", moved / "share/doc/kernkit/examples")


def test_the_package_depends_on_the_libraries_that_it_loads_and_on_nothing_else(deb, usr):
    loaded = set()
    for program in ["bin/kernkit", "libexec/kernkit/hiprt/libkernkit-hip.so"]:
        loaded |= set(re.findall(r"NEEDED +(\S+)", run("objdump", "-p", usr / program).stdout))
    files = {
        package: {Path(line).name for line in run("dpkg-query", "-L", package).stdout.splitlines()}
        for package in packages_in(deb, "Depends")
    }
    assert loaded <= set().union(*files.values())
    assert [package for package in files if not files[package] & loaded] == []
    assert "cmake" in packages_in(deb, "Recommends") and "hipcc" in packages_in(deb, "Suggests")
    assert field(deb, "Version") == kernkit("--version").stdout.split()[1]
    assert field(deb, "Maintainer") == "A Packager <packager@example.org>"


def test_the_package_has_the_preloaded_library_beside_the_shim(usr):
    write("a.c", "")
    report = run(usr / "bin/kernkit", "profile", "--", "sh", "-c", "/usr/bin/gcc -c a.c").stdout
    assert "1 unit" in report


def test_the_package_is_hardened(usr):
    for program in ["bin/kernkit", "libexec/kernkit/hiprt/libkernkit-hip.so"]:
        headers = run("readelf", "--wide", "--all", usr / program).stdout
        assert re.search(r"Type: +DYN", headers)
        assert "GNU_RELRO" in headers and "BIND_NOW" in headers
        assert "__stack_chk_fail" in headers and re.search(r"__\w+printf_chk", headers)
        assert re.search(r"GNU_STACK.* RW ", headers)


def test_the_package_s_hip_runtime_shadows_nothing(deb, usr):
    hip = [path.relative_to(usr) for path in usr.rglob("*") if path.suffix in [".so", ".h"]]
    assert {str(Path(*path.parts[:2])) for path in hip} == {"libexec/kernkit", "share/doc"}
    assert sorted(os.listdir(usr.parent)) == ["usr"]
    assert sorted(os.listdir(usr)) == ["bin", "libexec", "share"]
    assert sorted(os.listdir(usr / "bin")) == ["kernkit", "kernkit-graph-cc"]
    runtime = run("objdump", "-p", usr / "libexec/kernkit/hiprt/libkernkit-hip.so").stdout
    assert re.findall(r"SONAME +(\S+)", runtime) == ["libkernkit-hip.so"]
    run("dpkg-deb", "--control", deb, "control")
    assert sorted(os.listdir("control")) == ["control", "md5sums"]
    assert [field(deb, name) for name in ["Provides", "Conflicts", "Replaces"]] == ["", "", ""]


def test_the_package_is_root_s_and_open_to_all(deb):
    listed = run("dpkg-deb", "--contents", deb).stdout.splitlines()
    assert {tuple(line.split()[:2]) for line in listed} == {
        (mode, "root/root") for mode in ["drwxr-xr-x", "-rwxr-xr-x", "-rw-r--r--", "lrwxrwxrwx"]
    }


def test_man_finds_a_page_for_each_program(usr):
    for program in os.listdir(usr / "bin"):
        page = run(need("man"), "--manpath", usr / "share/man", program).stdout
        assert "graph advise" in page and "EXIT STATUS" in page


def test_each_shell_finds_its_completions(usr):
    settings = {"XDG_DATA_DIRS": str(usr / "share"), "HOME": str(Path.cwd())}
    settings["PATH"] = f"{usr / 'bin'}:{os.environ['PATH']}"
    fish = run(need("fish"), "-c", "complete -C 'kernkit what'", env=settings).stdout
    assert fish.split()[0] == "whatif"

    script = ". /usr/share/bash-completion/bash_completion; _completion_loader kernkit; complete -p"
    bash = run("bash", "-c", script, env=settings).stdout
    assert re.search(r"-F \S*kernkit\S* kernkit$", bash, re.M)

    # Only in the folders where this zsh looks by itself.
    script = 'fpath=("$1"${^fpath} $fpath); autoload compinit; compinit -uD; print $_comps[kernkit]'
    assert run(need("zsh"), "-fc", script, "zsh", usr.parent).stdout == "_kernkit\n"


def test_the_installed_manual_is_whole(usr):
    manual = usr / "share/doc/kernkit"
    pages = [*manual.glob("*.md"), *manual.glob("docs/**/*.md")]
    assert len(pages) == 2 + len(list(ROOT.glob("docs/**/*.md")))
    links = [
        page.parent / target
        for page in pages
        if page.parent.name != "dev"  # These link into the checkout.
        for target in re.findall(r"\]\(([^):#]+)(?:#[^)]*)?\)", page.read_text())
    ]
    assert len(links) > len(pages) and [link for link in links if not link.exists()] == []
    assert sorted(os.listdir(usr / "share/kernkit/schemas")) == sorted(
        os.listdir(ROOT / "docs/schemas")
    )
