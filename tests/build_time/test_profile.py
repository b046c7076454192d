"""kernkit profile on real builds."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from support.compilers import BARE_FLAGS, BARE_HIP, KERNEL, PLAIN, TWO_ARCHS, clang, full, nvcc
from support.programs import (
    KERNKIT,
    ROOT,
    analyze,
    by_name,
    checked,
    kernkit,
    names,
    need,
    profile,
    rules,
    run,
    write,
)

PROJECT = """
cmake_minimum_required(VERSION 3.19)
project(p CXX)
add_library(one a.cpp)
add_subdirectory(sub)
if(EXTRA)
  add_library(extra ${EXTRA})
endif()
"""


@pytest.fixture
def project():
    write("CMakeLists.txt", PROJECT)
    write("sub/CMakeLists.txt", "add_executable(two b.cpp)\n")
    write("a.cpp", PLAIN)
    write("sub/b.cpp", "int main() {}\n")
    write("c.cpp", "int c;\n")
    write("broken.cpp", "int c = missing;\n")


def sources(report):
    return sorted(Path(unit["name"]).name for unit in report["units"])


def contents(folder):
    return {
        path: (path.stat().st_mtime_ns, path.read_bytes())
        for path in Path(folder).rglob("*")
        if path.is_file()
    }


@pytest.mark.slow
def test_the_example_gives_both_architectures():
    need("hipcc")
    report = profile("--source", ROOT / "examples/tiled-kernels", "--dir", "out")
    assert [names(unit["archs"]) for unit in report["units"]] == [["host", "gfx90a", "gfx908"]] * 3
    assert by_name(report["function_families"])["tiled::gemm_kernel"]["device_us"] > 0
    assert "tiled::static_for" in names(report["families"])[:10]


def test_a_cmake_project_is_built_from_any_folder_and_can_be_read_again(project, own_folder):
    report = profile(f"-DCMAKE_CXX_COMPILER={clang(19)}", "--granularity=1", cwd="sub")
    assert (sources(report), names(report["templates"]), report["findings"]) == (
        ["a.cpp", "b.cpp"],
        ["same<int>"],
        [],
    )
    assert [Path(link["name"]).name for link in report["links"]] == ["two"]
    assert report["build"]["wall_us"] > max(unit["wall_us"] for unit in report["units"])
    assert sorted(path.name for path in Path(".kernkit/profile/traces").glob("a.cpp-*/*")) == [
        "command.json",
        "headers.txt.zst",
        "host.json.zst",
    ]
    assert analyze(own_folder / ".kernkit/profile") == report


@pytest.mark.slow
def test_targets_are_built_from_clean_each_time(project):
    assert sources(profile("-D", "EXTRA=c.cpp", "extra", "one")) == ["a.cpp", "c.cpp"]
    assert sources(profile("--no-reconfigure", "-j1", "extra")) == ["c.cpp"]
    assert sources(profile()) == ["a.cpp", "b.cpp"]


@pytest.mark.slow
@pytest.mark.parametrize("generator", ["Ninja", full("Unix Makefiles")])
def test_from_takes_the_options_of_a_build_and_leaves_it_alone(project, own_folder, generator):
    write("build/hook.cmake", "set(EXTRA c.cpp)\n")
    run(
        "cmake",
        "-B",
        "build",
        "-G",
        generator,
        f"-DCMAKE_CXX_COMPILER={clang(19)}",
        "-DCMAKE_CXX_FLAGS=-ftime-trace -DX='a b'",
        f"-DCMAKE_ARCHIVE_OUTPUT_DIRECTORY={own_folder}/build/lib",
        f"-DCMAKE_PROJECT_INCLUDE_BEFORE={own_folder}/build/hook.cmake",
        f"-DCMAKE_CXX_COMPILER_LAUNCHER={need('ccache')}",
    )
    before = contents("build")
    report = profile("--from", "build", "--granularity", "1")
    assert (sources(report), report["totals"]["traces"]) == (["a.cpp", "b.cpp", "c.cpp"], 3)
    assert contents("build") == before


@pytest.mark.slow
def test_a_preset_is_used_but_not_its_folder(project):
    preset = {
        "name": "p",
        "generator": "Ninja",
        "binaryDir": "${sourceDir}/build",
        "cacheVariables": {"STEM": "c", "CMAKE_PROJECT_INCLUDE_BEFORE": "${sourceDir}/hook.cmake"},
    }
    write("hook.cmake", "set(EXTRA ${STEM}.cpp)\n")
    write("CMakePresets.json", json.dumps({"version": 2, "configurePresets": [preset]}))
    assert sources(profile("--preset", "p", "extra")) == ["c.cpp"]
    assert not os.path.exists("build")


@pytest.mark.slow
@pytest.mark.parametrize(
    "choice",
    [
        "set(CMAKE_CXX_COMPILER_LAUNCHER ccache)",
        "set_property(GLOBAL PROPERTY RULE_LAUNCH_COMPILE ccache)",
    ],
)
def test_a_project_that_chooses_a_cache_is_still_recorded(project, choice):
    need("ccache")
    write("CMakeLists.txt", PROJECT.replace("add_library(one", f"{choice}\nadd_library(one"))
    assert sources(profile("one")) == ["a.cpp"]


@pytest.mark.slow
def test_cmakes_cuda_language_is_recorded():
    nvcc()
    write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.19)\nproject(p CUDA)\nadd_library(k k.cu)\n",
    )
    write("k.cu", KERNEL)
    assert names(profile("-DCMAKE_CUDA_ARCHITECTURES=80;90")["archs"]) == ["host", "sm_80", "sm_90"]


def test_a_configure_error_is_shown(project):
    assert "Cannot find source file" in kernkit("profile", "-DEXTRA=absent.cpp", status=2).stderr


def test_a_failed_build_reports_what_finished(project):
    write("Makefile", "all: a.o broken.o\n")
    result = kernkit("profile", "--format=json", "--", need("make"), status=2)
    report = checked(result.stdout)
    assert (sources(report), rules(report)) == (["a.cpp"], ["build-failed", "command-failed"])
    assert "the report covers only what finished" in result.stderr and "missing" in result.stderr


@pytest.mark.parametrize("number, whole_group", [(signal.SIGINT, True), (signal.SIGTERM, False)])
def test_an_interrupted_build_ends_and_reports_what_finished(project, number, whole_group):
    script = "g++ -c a.cpp; sh -c 'echo $$ > pid && mv pid sleeper && exec sleep 100'; true"
    process = subprocess.Popen(
        [KERNKIT, "profile", "--format=json", "--", "sh", "-c", script],
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )
    while not os.path.exists("sleeper") and process.poll() is None:
        time.sleep(0.02)
    assert "another kernkit profile is using" in kernkit("profile", "--", "true", status=2).stderr
    (os.killpg if whole_group else os.kill)(process.pid, number)
    report = checked(process.communicate(timeout=60)[0])
    assert (process.returncode, sources(report), rules(report)) == (
        128 + number,
        ["a.cpp"],
        ["build-interrupted"],
    )
    status = Path(f"/proc/{Path('sleeper').read_text().strip()}/stat")
    assert not status.exists() or ") Z " in status.read_text()


@pytest.mark.slow
@pytest.mark.parametrize(
    "compiler",
    [
        "clang++-19",
        "/usr/bin/clang++-19 -O1",
        full("ccache clang++-19"),
        "/usr/bin/ccache /usr/bin/clang++-19",
    ],
)
def test_make_is_recorded_however_it_names_the_compiler(compiler, own_folder):
    need("ccache"), clang(19)
    os.mkdir("a b,ü")
    os.chdir("a b,ü")
    write("k.cpp", BARE_HIP)
    settings = {"CXX": compiler, "CXXFLAGS": " ".join(BARE_FLAGS + TWO_ARCHS)}
    report = profile("--", need("make"), "k.o", env=settings)
    assert [names(unit["archs"]) for unit in report["units"]] == [["host", "gfx90a", "gfx908"]]


def test_ccaches_own_links_on_path_do_not_loop(project):
    need("ccache")
    assert sources(
        profile("--", "g++", "-c", "a.cpp", env={"PATH": "/usr/lib/ccache:" + os.environ["PATH"]})
    ) == ["a.cpp"]


@pytest.mark.slow
def test_setup_py_is_wrapped():
    write("m.c", "int m;\n")
    write(
        "setup.py",
        "from setuptools import setup, Extension\n"
        "setup(name='m', ext_modules=[Extension('m', ['m.c'])])\n",
    )
    report = profile("--", sys.executable, "setup.py", "build_ext")
    assert (sources(report), len(report["links"])) == (["m.c"], 1)


@pytest.mark.slow
def test_a_cmake_build_configured_inside_the_command_is_seen_and_works_afterwards(project):
    assert sources(profile("--", "sh", "-c", "cmake -B b -G Ninja && cmake --build b")) == [
        "a.cpp",
        "b.cpp",
    ]
    assert "kernkit" not in Path("b/CMakeCache.txt").read_text() + Path("b/build.ninja").read_text()
    run("rm", "-r", ".kernkit")
    run("cmake", "--build", "b", "--clean-first")
    assert not os.path.exists(".kernkit")


@pytest.mark.parametrize(
    "command, message",
    [
        (["true"], "saw no compile while `true` ran"),
        (["true"], f"Have it run `{KERNKIT}-shim COMPILER`"),
        (["false"], "the build failed with status 1"),
        (["no-such-build"], "cannot run no-such-build"),
    ],
)
def test_seeing_no_compile_is_an_error_that_explains(project, command, message):
    result = kernkit("profile", "--", *command, status=2)
    assert (message in result.stderr, result.stdout) == (True, "")


def test_a_folder_with_other_files_is_never_taken_over(project):
    assert "files that are not kernkit's" in kernkit("profile", "--dir", "sub", status=2).stderr
    assert sorted(os.listdir("sub")) == ["CMakeLists.txt", "b.cpp"]


def test_a_flag_overrides_a_variable_which_overrides_the_settings_file(project):
    write(
        "kernkit.toml", b"\xef\xbb\xbf# caf\xe9\r\n[profile]\r\ngranularity = 7\r\ndir = 'out'\r\n"
    )

    def granularity(*flags, **variables):
        return profile(*flags, "--", "g++", "-c", "b.cpp", env=variables, cwd="sub")["build"][
            "granularity_us"
        ]

    assert [
        granularity(),
        granularity(KERNKIT_GRANULARITY="8"),
        granularity("--granularity=9", KERNKIT_GRANULARITY="8"),
    ] == [7, 8, 9]
    assert os.path.isdir("out/traces")


@pytest.mark.parametrize(
    "settings, message",
    [
        ("[profile]\ngranularity = \n", "kernkit.toml:2:15: "),
        ("[profile]\ngranulariti = 1\n", "did you mean profile.granularity?"),
        ("jobs = 1\n", "did you mean profile.jobs?"),
        ("[profile]\njobs = 0\n", "profile.jobs in kernkit.toml must be a whole number from 1"),
    ],
)
def test_bad_settings_are_explained(settings, message):
    write("kernkit.toml", settings)
    assert message in kernkit("profile", "--", "true", status=2).stderr


def test_a_disk_that_runs_low_gets_a_warning(project):
    os.mkdir("small")
    script = f"mount -t tmpfs -o size=50m x small && {KERNKIT} profile --dir small -- g++ -c a.cpp"
    if run("unshare", "-rm", "true", status=None).returncode:
        pytest.skip("a small disk needs a mount namespace")
    assert "of disk is left" in run("unshare", "-rm", "sh", "-c", script).stderr


def test_the_last_profile_stays_until_a_new_one_has_compiled_something(project):
    expected = profile("--", "g++", "-c", "a.cpp")
    for command in [["true"], ["mistyped"], ["g++", "-c", "broken.cpp"]]:
        kernkit("profile", "--", *command, status=2)
        assert analyze(os.path.abspath(".kernkit/profile")) == expected
    assert sources(profile("--", "g++", "-c", "c.cpp")) == ["c.cpp"]
    assert sorted(os.listdir(".kernkit/profile")) == [".gitignore", ".kernkit-profile", "traces"]


@pytest.mark.slow
@pytest.mark.parametrize(
    "variable",
    [
        "CMAKE_RUNTIME_OUTPUT_DIRECTORY",
        "CMAKE_RUNTIME_OUTPUT_DIRECTORY_DEBUG",
        "EXECUTABLE_OUTPUT_PATH",
    ],
)
def test_outputs_in_the_source_tree_are_not_overwritten(project, variable):
    choice = f"set({variable} ${{CMAKE_SOURCE_DIR}}/bin)"
    write("CMakeLists.txt", PROJECT.replace("add_library(one", f"{choice}\nadd_library(one"))
    write("bin/two", "the user's")
    assert sources(profile("-DCMAKE_BUILD_TYPE=Debug", "two")) == ["b.cpp"]
    assert Path("bin/two").read_text() == "the user's"


def test_a_profile_among_other_traces_is_read_alone(project):
    run(clang(19), "-c", "a.cpp", "-o", "mine.o", "-ftime-trace", "-ftime-trace-granularity=1")
    profile("--", "g++", "-c", "a.cpp")
    assert (rules(analyze(".")), analyze(".")["totals"]["units"]) == (["leftover-trace"], 1)
    assert rules(analyze(".kernkit/profile", "mine.json")) == ["mixed-builds"]
    run(clang(19), "-c", "a.cpp", "-o", "mine.o", "-ftime-trace", "-ftime-trace-granularity=1")
    assert [unit["traces"] for unit in analyze(".")["units"]] == [["mine.json"]]


def cached_values(folder, *names):
    lines = Path(folder, "CMakeCache.txt").read_text().splitlines()
    return [line for line in lines if line.startswith(names)]


@pytest.mark.slow
def test_from_passes_on_every_spelling_that_cmake_reads(project):
    run("cmake", "-B", "build", "-DPADDED:STRING='a '", '-D"A:B":STRING=c', "-DKERNKIT_OWN=1")
    with open("build/CMakeCache.txt", "a") as cache:
        cache.write("BY_HAND=x:y\n")
    profile("--from", "build", "one")
    run("cmake", "build")
    wanted = ["PADDED", '"A:B"', "KERNKIT_OWN", "BY_HAND"]
    assert len(cached_values("build", *wanted)) == len(wanted)
    assert cached_values(".kernkit/profile/build", *wanted) == cached_values("build", *wanted)


@pytest.mark.slow
def test_the_users_hooks_may_be_a_list_and_come_from_another_profile(project, own_folder):
    write("1.cmake", "set(STEM c)\n"), write("2.cmake", "set(EXTRA ${STEM}.cpp)\n")
    hooks = f"-DCMAKE_PROJECT_INCLUDE_BEFORE={own_folder}/1.cmake;{own_folder}/2.cmake"
    assert sources(profile(hooks, "--dir", "first", "extra")) == ["c.cpp"]
    assert sources(profile("--from", "first/build", "extra")) == ["c.cpp"]


@pytest.mark.slow
def test_a_cache_that_one_target_chooses_is_removed(project):
    choice = "set_property(TARGET one PROPERTY RULE_LAUNCH_COMPILE /absent/sccache)\n"
    write("CMakeLists.txt", PROJECT + choice)
    assert sources(profile("one")) == ["a.cpp"]
