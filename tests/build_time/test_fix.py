"""kernkit fix: the patch, the user's files, the options and the outputs."""

import json
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from support.assistants import serving
from support.compilers import clang, full, nvcc, write_script
from support.engines import on_engines, wait_until
from support.programs import KERNKIT, kernkit, need, run, validated, write
from support.slow_headers import (
    change_to,
    fix,
    git_apply,
    profile_script,
    slow_header,
    tree_state,
    write_files,
)

pytestmark = pytest.mark.slow

INCLUDE = '#include "slow.h"\n'
MAIN = "int main() { return 0; }\n"


def profile_one(source=INCLUDE + MAIN, name="a.cpp", flags="", options=(), **run_options):
    write_files({"slow.h": slow_header("S"), name: source, "kernkit.toml": ""})
    profile_script(
        f"{clang(19)} {flags} -c '{name}' -o a.o\n{clang(19)} a.o -o app", *options, **run_options
    )


@pytest.mark.parametrize(
    "name, before, after",
    [
        (
            'a "b" é.cpp',
            b'\xef\xbb\xbf#include "slow.h"\r\n// caf\xe9\r\nint main() {}',
            b"\xef\xbb\xbf// caf\xe9\r\nint main() {}",
        ),
        full("a b.cpp", b'int main() {}\n  #  include "slow.h" // why', b"int main() {}\n"),
    ],
)
def test_git_applies_the_patch_whatever_the_name_line_ends_and_encoding(name, before, after):
    profile_one(before, name)
    fix("-o", "faster.patch")
    assert Path(name).read_bytes() == before
    git_apply("faster.patch")
    assert Path(name).read_bytes() == after


@pytest.mark.full
def test_a_file_whose_lines_a_diff_cannot_tell_apart_is_left_alone():
    profile_one(b'#include "slow.h"\r// a remark that must not go with it\rint main() {}\r')
    assert fix()["patch"] == ""


@pytest.mark.full
def test_an_include_that_spans_lines_is_left_alone():
    profile_one(b'#include \\\n"slow.h" /* a\nb */\nint main() {}\n')
    assert fix()["patch"] == ""


def test_each_format_has_the_change_and_the_patch():
    profile_one()
    text = kernkit("fix").stdout
    assert re.search(r"verified +Drop .*slow\.h.* from .*a\.cpp.*: [\d.]+ m?s -> ", text)
    assert '\n-#include "slow.h"\n' in text
    assert "git apply .kernkit/profile/fix.patch" in " ".join(text.split())
    kernkit("fix", "-o", "report.md", "--patch", "change")
    assert "\n```diff\n--- a/a.cpp\n" in Path("report.md").read_text()
    kernkit("fix", "-o", "report.md", "--format=html", "--patch", "change")
    assert "-#include &quot;slow.h&quot;" in Path("report.md").read_text()
    run("git", "apply", "--check", "change")
    assert "would lose it" in kernkit("fix", "-o", "a.cpp", status=2).stderr


def test_apply_changes_the_file_unless_it_has_changed_since_the_profile():
    profile_one()
    Path("a.cpp").chmod(0o750)
    write("a.cpp", INCLUDE + MAIN + "// new\n")
    before = tree_state()
    assert "a.cpp has changed since the profile" in kernkit("fix", "--apply", status=2).stderr
    assert tree_state() == before
    kernkit("profile", "--", "sh", "build.sh")
    assert fix("--apply")["applied"]
    assert Path("a.cpp").read_text() == MAIN + "// new\n"
    assert Path("a.cpp").stat().st_mode & 0o777 == 0o750


def test_apply_changes_no_file_if_one_is_edited_meanwhile():
    write("b.cpp", INCLUDE)
    write_files({"slow.h": slow_header("S"), "a.cpp": INCLUDE + MAIN})
    profile_script(f"{clang(19)} -c a.cpp\n{clang(19)} -c b.cpp")
    process = subprocess.Popen([KERNKIT, "fix", "--apply"], stderr=subprocess.PIPE, text=True)
    assert "verified" in process.stderr.readline()
    write("b.cpp", INCLUDE + "// new\n")
    assert "b.cpp has changed" in process.stderr.read() and process.wait() == 2
    assert Path("a.cpp").read_text() == INCLUDE + MAIN


def test_a_file_outside_the_project_or_in_another_repository_is_never_edited(tmp_path):
    wrapper = {"wrapper.h": INCLUDE + "int wanted();\n", "slow.h": slow_header("S")}
    for index, folder in enumerate([tmp_path / "library", Path("vendor")]):
        write_files(wrapper, folder)
        write(f"a{index}.cpp", f'#include "{folder}/wrapper.h"\nint a() {{ return wanted(); }}\n')
    write_files({"vendor/.git": "", "kernkit.toml": ""})
    profile_script(f"{clang(19)} -c a0.cpp\n{clang(19)} -c a1.cpp")
    assert fix()["patch"] == ""


def test_the_test_runs_on_the_patched_program_in_a_copy():
    profile_one()
    before = tree_state()
    report = fix("--test", "./app && touch ran && grep slow.h a.cpp || ! echo FAILED here")
    assert change_to(report, "a.cpp")["reason"].startswith("the test fails: `FAILED here`")
    assert report["patch"] == ""
    assert fix("--test", "./app && rm app")["patch"]
    assert "fails even with no change" in kernkit("fix", "--test", "false", status=2).stderr
    assert tree_state() == before


@pytest.mark.full
def test_a_change_that_breaks_the_link_is_rejected():
    write_files({"slow.h": slow_header("S", "#include <iostream>\n"), "a.cpp": INCLUDE + MAIN})
    write("link.ld", 'ASSERT(SIZEOF(.init_array) > 8, "error: nothing to initialize");\n')
    profile_script(f"{clang(19)} -c a.cpp\n{clang(19)} a.o link.ld -o app")
    assert "`app` does not link" in change_to(fix(), "a.cpp")["reason"]


@pytest.mark.full
def test_a_secret_and_the_builds_variables_reach_the_compiler_but_no_file(tmp_path):
    check = 'static_assert(sizeof TOKEN == sizeof "s3cr3t-value");\n#include <found.h>\n'
    write_files({"slow.h": slow_header("S"), "a.cpp": INCLUDE + check, "more/found.h": ""})
    env = {"TOKEN": "s3cr3t-value"}
    command = f'CPATH=more {clang(19)} -DTOKEN=\\"$TOKEN\\" -c a.cpp'
    profile_script(command, "-e", "TOKEN", env=env)
    assert "-e TOKEN" in kernkit("fix", status=2).stderr
    search = f"! grep -rs s3cr3t-valu[e] $TMPDIR/.. {Path.cwd()}/.kernkit/profile/traces/*/*.json"
    assert fix("-e", "TOKEN", "--test", search, env=env)["patch"]


def profile_with_hook():
    """The compiler first runs the file `hook`, if b.cpp is to be compiled."""
    write_files({"slow.h": slow_header("S"), "less.h": slow_header("L", size=1500)})
    write_files({"a.cpp": INCLUDE, "b.cpp": '#include "less.h"\n', "hook": ""})
    script = f'case "$*" in *b.cpp*unit.o*) . ./hook;; esac\nexec {clang(19)} "$@"'
    write_script("bin/clang++", script)
    profile_script("bin/clang++ -c a.cpp\nbin/clang++ -c b.cpp")


def test_an_interruption_gives_what_was_verified_and_leaves_nothing(tmp_path):
    profile_with_hook()
    write("hook", f"echo $$ >{tmp_path}/pid; exec sleep 600\n")
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    before = tree_state()
    process = subprocess.Popen(
        [KERNKIT, "fix", "-j1", "--apply", "--format=json"],
        stdout=subprocess.PIPE,
        env=os.environ | {"TMPDIR": str(scratch)},
    )
    pid = wait_until(lambda: (tmp_path / "pid").exists() and (tmp_path / "pid").read_text())
    process.send_signal(signal.SIGINT)
    report = validated("fix", process.stdout.read())
    assert process.wait() == 130
    assert (report["ending"], report["applied"]) == ("stopped", False)
    assert "a/a.cpp" in report["patch"] and "less.h" in report["untried"][0]
    assert tree_state() == before and not list(scratch.iterdir())
    assert not Path("/proc", pid.strip()).exists()


def test_a_full_disk_is_no_rejection():
    profile_with_hook()
    write("hook", "echo 'error: No space left on device' >&2; exit 1\n")
    result = kernkit("fix", "-j1", "--format=json", status=2)
    report = validated("fix", result.stdout)
    assert "no room to compile" in result.stderr and "a/a.cpp" in report["patch"]
    assert "rejected" not in [change["state"] for change in report["changes"]]


def test_the_budget_ends_a_compile():
    profile_with_hook()
    write("hook", "exec sleep 600\n")
    report = fix("--budget", "1.5s")
    assert (report["ending"], report["budget_us"]) == ("out-of-time", 1_500_000)
    assert any("less.h" in title for title in report["untried"])


@pytest.mark.full
def test_the_first_trial_may_outlast_the_default_budget():
    profile_with_hook()
    shutil.rmtree(".kernkit")
    profile_script("bin/clang++ -c b.cpp")
    write("hook", "mkdir waited && sleep 61\n")
    report = fix()
    assert report["spent_us"] > report["budget_us"] == 60_000_000
    assert "less.h" in report["patch"]


def test_what_cannot_be_compiled_again_is_refused():
    assert "--budget must be" in kernkit("fix", "--budget=soon", status=2).stderr
    assert "there is no profile" in kernkit("fix", status=2).stderr
    profile_one(options=["--save", "old.db"])
    os.rename("slow.h", "gone.h")
    assert "'slow.h' file not found" in kernkit("fix", status=2).stderr
    run("cp", "-a", ".", "../copy")
    assert "the profile was made in" in kernkit("fix", cwd="../copy", status=2).stderr
    run("rm", "-r", ".kernkit")
    assert "a snapshot does not have them" in kernkit("fix", "old.db", status=2).stderr


@pytest.mark.full
def test_after_a_failed_build_no_header_is_edited():
    write_files({"slow.h": slow_header("S"), "a.h": INCLUDE + "int f();\n", "b.cpp": "wrong"})
    write("a.cpp", '#include "a.h"\nint g() { return f(); }\n')
    profile_script(f"{clang(19)} -c a.cpp\n{clang(19)} -c b.cpp", status=1)
    report = fix()
    assert report["patch"] == "" and "did not finish" in json.dumps(report["changes"])


def test_an_assistant_applies_only_if_the_user_allows_it():
    profile_one()
    with serving() as client:
        assert "--allow-write" in client.refusal("fix", apply=True)
        assert "--allow-write" in client.refusal("fix_write", apply=True)
        assert "--allow-exec" in client.refusal("fix", test="true")
        assert client.call("fix_write", output="a.patch")["written"] == ["a.patch"]
    assert Path("a.cpp").read_text() == INCLUDE + MAIN
    with serving("--allow-write") as client:
        assert client.call("fix", apply=True)["applied"]
    assert Path("a.cpp").read_text() == MAIN


@on_engines("docker", full=["native", "remote"])
def test_it_compiles_where_the_build_did(checkout):
    """In a container, the header is only there."""
    checkout.write("original.h", slow_header("S"))
    source = checkout.write("a.cpp", "#include <slow.h>\n" + MAIN)
    folder = checkout.output("mktemp", "-d").strip()
    checkout.output("cp", "original.h", f"{folder}/slow.h")
    checkout.kernkit("profile", "--", clang(19), "-isystem", folder, "a.cpp", "-o", "app")
    checkout.kernkit("fix", "--apply", "--test", "./app")
    assert source.read_text() == MAIN
    assert not list(checkout.root.glob(".kernkit/profile/*scratch*"))
    checkout.output("rm", "-r", folder)


@pytest.mark.parametrize("compiler", ["clang++-19", full("g++")])
def test_a_precompiled_header_goes_into_cmake(compiler):
    use = "() { return S1{2}.f(3); }\n"
    sources = {f"lib/{name}.cpp": f"{INCLUDE}int {name}{use}" for name in "abcdef"}
    write_files(sources | {"lib/slow.h": slow_header("S"), "lib/c.c": "int in_c;\n"})
    top = "cmake_minimum_required(VERSION 3.19)\nproject(p C CXX)\nadd_subdirectory(lib)\n"
    write("CMakeLists.txt", top)
    listed = " ".join(Path(name).name for name in sources)
    library = f"add_library(k SHARED # (all\r\n\t\t{listed} c.c)"
    write("lib/CMakeLists.txt", f"if(UNIX)\r\n\t{library}\r\nendif()\r\n")
    define = f"-DCMAKE_CXX_COMPILER={need(compiler)}"
    kernkit("profile", define)
    assert change_to(fix("--apply"), "lib/CMakeLists.txt")["state"] == "verified"
    assert b"c.c)\r\n\ttarget_precompile_headers(k " in Path("lib/CMakeLists.txt").read_bytes()
    run("cmake", "-B", "build", define)
    assert "cmake_pch.hxx" in run("cmake", "--build", "build").stdout


@pytest.mark.full
def test_nvccs_threads_are_judged_by_wall_time():
    archs = "75;80;86;89"
    write("k.cu", "__global__ void k(double *x) { *x = pow(tgamma(*x), j0(x[1])); }\n")
    write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.19)\nproject(p CUDA)\nset(name k)\n"
        "add_library(${name} k.cu)\n"
        f'set_property(TARGET k PROPERTY CUDA_ARCHITECTURES "{archs}")',
    )
    kernkit("profile", f"-DCMAKE_CUDA_COMPILER={nvcc()}")
    report = fix("--apply")
    change = change_to(report, "CMakeLists.txt")
    assert change["wall_before_us"] and change["device_code"] == "same"
    # On a busy machine there is no core to gain.
    if change["state"] == "verified":
        run("cmake", "-B", "build")
        assert "--threads" in run("cmake", "--build", "build", "--verbose").stdout
