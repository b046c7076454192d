"""configure, build, test, clean, logs and doctor, with real CMake and compilers."""

import json
import shutil
import signal
import subprocess
import xml.etree.ElementTree as ElementTree

import pytest

from support.compilers import nvcc
from support.engines import give_to_user, on_engines, wait_until
from support.programs import by_name, write

only_native = on_engines("native")

CMAKE = """cmake_minimum_required(VERSION 3.19)
project(p C)
enable_testing()
set(GPU_TARGETS "its own" CACHE STRING "")
file(WRITE ${CMAKE_BINARY_DIR}/seen "${GPU_TARGETS}|${CMAKE_CUDA_ARCHITECTURES}|${X}")
add_executable(gemm_test src/main.c)
add_executable(other src/other.c)
add_test(NAME good COMMAND gemm_test 0)
add_test(NAME "bad <one>" COMMAND gemm_test 1)
add_test(NAME unsupported COMMAND gemm_test 77)
set_tests_properties(unsupported PROPERTIES SKIP_RETURN_CODE 77)
"""
MAIN = """#include <stdio.h>
#include <stdlib.h>
int main(int count, char **args)
{ printf("printed \\x01<it>\\n"); return count > 1 ? atoi(args[1]) : 0; }
"""


@pytest.fixture
def project(checkout):
    checkout.write("CMakeLists.txt", CMAKE)
    checkout.write("src/main.c", MAIN)
    checkout.write(
        "src/other.c", "int main(void) { return 0; }\n"
    )
    return checkout


def seen(project):
    return (project.root / "build/seen").read_text()


@pytest.mark.slow
@on_engines("native", "docker", full=["podman", "apptainer", "remote"])
def test_build_configures_first_and_test_builds_first(project):
    project.kernkit("build", "other", cwd="src")
    assert (project.root / "build/other").exists() and not (
        project.root / "build/gemm_test"
    ).exists()
    assert seen(project) == "its own||"

    result = project.json("test", "--junit", "r.xml", status=8)
    tests = by_name(result["tests"])
    assert result["totals"] == {"passed": 1, "failed": 1, "skipped": 1}
    assert (tests["bad <one>"]["status"], tests["bad <one>"]["output"]) == (
        "failed",
        "printed \x01<it>\n",
    )
    suite = ElementTree.parse(project.root / "r.xml").find("testsuite")
    assert [suite.get(key) for key in ["tests", "failures", "skipped"]] == ["3", "1", "1"]
    assert "<it>" in suite.find("testcase[@name='bad <one>']/failure").text


@pytest.mark.slow
@only_native
def test_tests_are_chosen_by_name_or_filter(project):
    assert "1 passed, 0 failed, 0 skipped" in project.kernkit("test", "good").stdout
    assert project.json("test", "--filter", "^(good|unsup)")["totals"] == {
        "passed": 1,
        "failed": 0,
        "skipped": 1,
    }
    assert project.json("test", "gemm_test", "--", "77")["totals"]["skipped"] == 1
    assert (
        "gemm_test: exit status 5"
        in project.kernkit("test", "gemm_test", "--", "5", status=5).stdout
    )
    assert project.kernkit("test", "--list").stdout == "good\nbad <one>\nunsupported\n"
    assert "none matches" in project.kernkit("test", "--filter", "zzz", status=2).stderr
    assert "the nearest are good" in project.kernkit("test", "godo", status=2).stderr


GTEST = """#include <gtest/gtest.h>
TEST(Gemm, Works) { printf("no newline"); }
TEST(Gemm, Fails) { puts("max error 0.5"); EXPECT_EQ(1, 2); }
TEST(Gemm, Skips) { GTEST_SKIP(); }
TEST(Gemm, DISABLED_Old) {}
TEST(Flaky, FailsOnce) { static int runs; EXPECT_GT(runs++, 0); }
TEST(Last, Crashes) { puts("about to abort"); fflush(stdout); abort(); }
"""


@on_engines("docker")
def test_googletest_cases_are_counted(checkout):
    def results(pattern, *arguments, status):
        extra = ["--", *arguments] if arguments else []
        tests = checkout.json("test", "t", "--filter", pattern, *extra, status=status)["tests"]
        return [(test["name"], test["status"]) for test in tests], tests[0]["output"]

    cmake = "cmake_minimum_required(VERSION 3.19)\nproject(p CXX)\nadd_executable(t t.cpp)\n"
    checkout.write("CMakeLists.txt", cmake + "target_link_libraries(t gtest_main gtest)\n")
    checkout.write("t.cpp", GTEST)
    gemm = [("Gemm.Fails", "failed"), ("Gemm.Works", "passed"), ("Gemm.Skips", "skipped")]

    cases, output = results("Gemm.*", status=1)
    assert cases == gemm and output.startswith("max error 0.5\n") and "t.cpp:3" in output
    # Only the JSON report has the cases that passed.
    cases, output = results("Gemm.*", "--gtest_brief=1", status=1)
    assert cases == gemm and "t.cpp:3" in output
    # A crash leaves no report.
    cases, output = results("*Works:Last.*", status=134)
    assert (cases, output) == ([("Last.Crashes", "failed"), gemm[1]], "about to abort\n")
    # The report has only the last round.
    assert results("Flaky.*", "--gtest_repeat=2", status=1)[0][0] == ("Flaky.FailsOnce", "failed")

    assert results("Gemm.*", "--gtest_output=xml:own.xml", status=1)[0] == gemm
    assert ElementTree.parse(checkout.root / "build/own.xml").getroot().get("failures") == "1"
    for extra in [[], ["--", "--gtest_output=xml:own.xml"]]:
        result = checkout.kernkit("test", "t", "--filter=Typo", *extra, status=2)
        assert "no test was run" in result.stderr
    assert not list(checkout.root.glob("build/.kernkit-test*"))


@pytest.mark.slow
@only_native
@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_an_unknown_target_gets_the_nearest_names_and_logs_keeps_real_output(project, generator):
    env = {"CMAKE_GENERATOR": generator}
    assert "no log yet" in project.kernkit("logs", status=2).stderr
    assert (
        "the nearest are gemm_test"
        in project.kernkit("build", "gem_test", env=env, status=2).stderr
    )
    assert project.kernkit("build", "--list").stdout == "gemm_test\nother\n"
    project.kernkit("build")
    project.kernkit("build")
    assert "Building C object" in project.kernkit("logs").stdout
    assert len(project.json("logs", "--tail", 2)["text"].splitlines()) == 2


@pytest.mark.slow
@only_native
@pytest.mark.parametrize(
    "name, content, rule, place, message",
    [
        (
            "src/other.c",
            "int x;\nint y = missing;\n",
            "compile-error",
            ("src/other.c", 2),
            "missing",
        ),
        ("src/other.c", "\n\n#include <gone.h>\n", "compile-error", ("src/other.c", 3), "gone.h"),
        (
            "src/other.c",
            "void gone(void);\nint main(void) { gone(); }\n",
            "link-error",
            ("src/other.c", 2),
            "gone",
        ),
        (
            "CMakeLists.txt",
            # As the linker of binutils 2.44 says it.
            CMAKE + "add_custom_target(new_ld ALL VERBATIM COMMAND echo"
            ' "${CMAKE_SOURCE_DIR}/a.c:2:(.text+0x5): undefined" "reference to gone"'
            " COMMAND false)\n",
            "link-error",
            ("a.c", 2),
            "gone",
        ),
        (
            "CMakeLists.txt",
            CMAKE + 'message(FATAL_ERROR "no luck")\n',
            "configure-error",
            ("CMakeLists.txt", 12),
            "no luck",
        ),
    ],
)
def test_a_failed_build_has_its_first_errors(project, name, content, rule, place, message):
    project.write(name, content)
    flags = "-DCMAKE_C_FLAGS=-g -fdiagnostics-color=always"
    result = project.json("build", flags, status=1)
    (error,) = result["errors"]
    assert (error["rule"], error["file"], error["line"]) == (
        rule,
        str(project.root / place[0]),
        place[1],
    )
    assert message in error["message"] and not result["ok"]
    assert (
        f"{place[0]}:{place[1]}: "
        in project.kernkit("test", flags, "--junit=r.xml", status=1).stderr.splitlines()[-1]
    )
    assert ElementTree.parse(project.root / "r.xml").find("testsuite").get("failures") == "1"


@only_native
def test_an_error_of_cmake_that_a_build_runs_is_whole_and_in_the_sources(project):
    project.kernkit("configure")
    project.write("CMakeLists.txt", CMAKE + "add_executable(z nowhere.c)\n")
    error = project.json("build", status=1)["errors"][0]
    assert (error["file"], error["line"]) == (str(project.root / "CMakeLists.txt"), 12)
    assert error["message"] == "Cannot find source file: nowhere.c"


@pytest.mark.slow
@only_native
def test_nvccs_errors_are_read_too(checkout):
    command = f"{shutil.which(nvcc())} -c ${{CMAKE_SOURCE_DIR}}/k.cu"
    checkout.write(
        "CMakeLists.txt", f"project(p NONE)\nadd_custom_target(k ALL {command} VERBATIM)\n"
    )
    checkout.write("k.cu", "\n__global__ void k() { missing(); }\n")
    (error,) = checkout.json("build", status=1)["errors"]
    assert (error["file"], error["line"]) == (str(checkout.root / "k.cu"), 2)


def fake_gpus(project):
    machine = project.outside / "machine"
    write(machine / "dev/kfd", "")
    write(machine / "dev/nvidiactl", "")
    for number, version in enumerate([0, 90402, 110000, 90402]):
        write(
            machine / f"sys/class/kfd/kfd/topology/nodes/{number}/properties",
            f"gfx_target_version {version}\n",
        )
    write(machine / "nvidia-smi", "#!/bin/sh\nprintf '9.0\\n12.0\\n'\n").chmod(0o755)
    give_to_user(machine)
    return {"KERNKIT_SYSROOT": str(machine), "PATH": f"{machine}:/usr/bin"}


@pytest.mark.slow
@only_native
def test_the_architectures_go_to_cmake(project):
    env = fake_gpus(project)
    project.kernkit("configure", env=env)
    assert seen(project) == "gfx942;gfx1100|90;120|"
    preset = {
        "name": "dev",
        "generator": "Ninja",
        "cacheVariables": {"GPU_TARGETS": "gfx950", "X": "preset"},
    }
    project.write("CMakePresets.json", json.dumps({"version": 3, "configurePresets": [preset]}))
    project.kernkit("build", "other", "--preset=dev", env=env)
    assert seen(project) == "gfx950||preset"
    project.kernkit("configure", "--clean", "--preset=dev", "--gpu=gfx90a,sm_80", env=env)
    assert seen(project) == "gfx90a|80|preset"
    project.kernkit("build", "other", env=env)
    assert seen(project) == "gfx90a|80|preset"
    project.kernkit("build", "other", "--gpu=gfx908", env=env)
    assert seen(project) == "gfx908||preset"


@only_native
@pytest.mark.parametrize(
    "name, flags", [("docker", "--gpus all"), ("podman", "--device nvidia.com/gpu=all")]
)
def test_nvidia_is_passed_in_each_engines_way_and_only_if_it_is_there(project, name, flags):
    args = ["start", "--dry-run", "--engine", name, "--image=x"]
    assert flags in project.kernkit(*args, env=fake_gpus(project)).stdout
    plain = project.kernkit(*args, "--gpu=sm_90").stdout
    assert "--gpus" not in plain and "--device" not in plain


@pytest.mark.slow
@only_native
def test_settings_of_the_file_reach_cmake_when_they_change(project):
    project.kernkit("build", "other")
    project.write("spy", '#!/bin/sh\ntouch "$0.ran"\nexec "$@"\n', 0o755)
    project.write(
        "kernkit.toml",
        f'[workspace]\nlauncher = "{project.root}/spy"\n[build.defines]\nX = "file"\n',
    )
    project.kernkit("build")
    assert seen(project).endswith("|file") and (project.root / "spy.ran").exists()
    assert "Configuring" not in project.kernkit("build").stdout


@on_engines("docker")
def test_another_toolchain_gets_another_cache(project):
    project.kernkit("configure", "--engine=native")
    project.run("cmake", "build", "-DX=old")
    assert "needs a fresh configuration" in project.kernkit("build", "other").stderr
    assert seen(project) == "its own||"


@pytest.mark.slow
@only_native
def test_clean_removes_only_what_kernkit_made(project):
    project.run("cmake", "-S", ".", "-B", "mine", "-DX=mine")
    project.kernkit("test", "good", "--build-dir=mine")
    project.kernkit("configure")
    assert (project.root / "mine/seen").read_text().endswith("mine")
    assert project.json("clean", "--build-dir=mine")["kept"] == [str(project.root / "mine")]
    assert (
        "Would remove" in project.kernkit("clean", "--dry-run").stdout
        and (project.root / "build").exists()
    )
    project.write(".kernkit-build", "")
    project.kernkit("clean", "--build-dir=.")
    project.kernkit(
        "clean"
    )
    names = sorted(path.name for path in project.root.iterdir())
    assert names == [".kernkit-build", "CMakeLists.txt", "kernkit.toml", "mine", "src"]


@only_native
def test_a_dry_run_writes_nothing(project):
    lines = project.kernkit("test", "--dry-run", "--image=x").stdout.splitlines()
    assert lines[0].startswith("docker run") and " ctest --output-on-failure " in lines[-1]
    assert len(list(project.root.iterdir())) == 3 and not (project.outside / "state").exists()


@only_native
@pytest.mark.parametrize(
    "command",
    ["configure --clean", "build --gpu=gfx90a", "test --junit=r.xml", "clean --all", "start"],
)
def test_a_dry_run_changes_no_file(project, command):
    def files():
        paths = project.outside.rglob("*")
        return {path: path.is_file() and path.stat().st_mtime_ns for path in paths}

    project.write("CMakeLists.txt", "cmake_minimum_required(VERSION 3.19)\nproject(p NONE)\n")
    project.write("kernkit.toml", "[workspace]\nprivileged = true\n")
    project.kernkit("configure")
    before = files()
    plan = project.kernkit(*command.split(), "--dry-run", "--image=x", "--allow").stdout
    assert "docker " in plan and files() == before


@only_native
def test_doctor_says_how_to_fix_each_problem(project):
    healthy = project.json("doctor", env={"KERNKIT_LAUNCHER": "none"})
    assert by_name(healthy["checks"])["CMake"]["status"] == "ok"
    env = fake_gpus(project) | {"PATH": "/nowhere", "KERNKIT_LAUNCHER": "sccache"}
    (project.outside / "machine/dev/kfd").chmod(0)
    problems = [
        check
        for check in project.json("doctor", env=env, status=1)["checks"]
        if check["status"] == "error"
    ]
    assert [check["name"] for check in problems] == [
        "CMake",
        "Build tool",
        "C++ compiler",
        "Launcher",
        "GPU access",
    ]
    assert all(check["fix"] for check in problems) and "usermod -aG" in problems[-1]["fix"]
    assert "kernkit doctor" in project.kernkit("build", env={"PATH": "/nowhere"}, status=127).stderr


@only_native
@pytest.mark.parametrize(
    "name, content, message",
    [
        ("kernkit.toml", "[workspace\n", "kernkit.toml:1:"),
        ("kernkit.toml", 'image = "x"\n', "did you mean workspace.image?"),
        ("kernkit.toml", '[workspace]\nengine = "dokcer"\n', "did you mean 'docker'?"),
        ("kernkit.toml", '[workspace]\nmounts = "/data"\n', "must be a list"),
        ("kernkit.toml", '[workspace]\ngpu = "mi300"\n', "not a GPU architecture"),
        ("kernkit.toml", '[workspace]\nimage = "x"\nshm = 64\n', "a size with its unit"),
        (".devcontainer.json", '{\n"image": }', ".devcontainer.json:2:"),
    ],
)
def test_bad_settings_get_one_clear_message(project, name, content, message):
    project.write(name, content)
    result = project.kernkit("build", status=2)
    assert message in result.stderr and len(result.stderr.splitlines()) == 1
    assert not (project.root / "build").exists()


@only_native
def test_an_engine_with_no_image_is_native_unless_given_by_flag(project):
    assert project.json("status", env={"KERNKIT_ENGINE": "podman"})["engine"] == "native"
    assert "needs an image" in project.kernkit("status", "--engine=podman", status=2).stderr


@only_native
def test_the_users_image_beats_the_files_engine(project):
    project.write("kernkit.toml", '[workspace]\nengine = "native"\n')
    assert " run " in project.kernkit("start", "--dry-run", "--image=x").stdout


@only_native
def test_nothing_is_written_or_removed_through_a_link(project):
    victim = write(project.outside / "home/logs/last.log", "mine")
    (project.root / ".kernkit").symlink_to("../home")
    project.write("build/x", "")
    (project.root / "build/.kernkit-settings").symlink_to(victim)
    assert "a link on the way" in project.kernkit("configure", "--clean", status=2).stderr
    project.kernkit("clean")
    assert victim.read_text() == "mine"


@pytest.mark.slow
@only_native
def test_a_new_target_is_tested_at_once_and_running_no_test_fails(project):
    project.kernkit("configure")
    project.write("CMakeLists.txt", CMAKE + "add_executable(fresh EXCLUDE_FROM_ALL src/other.c)\n")
    assert project.json("test", "fresh", "--junit=r.xml")["totals"]["passed"] == 1
    project.kernkit("test", "--filter=zzz", "--junit=r.xml", status=2)
    assert ElementTree.parse(project.root / "r.xml").find("testsuite").get("failures") == "1"


AWKWARD_TESTS = """cmake_minimum_required(VERSION 3.19)
project(p NONE)
enable_testing()
add_test(NAME "range 1...9" COMMAND true)
add_test(NAME regex COMMAND echo wrong)
set_tests_properties(regex PROPERTIES PASS_REGULAR_EXPRESSION right)
add_test(NAME flaky COMMAND sh -c "test -e tried || { touch tried; exit 1; }")
add_test(NAME nested COMMAND sh -c "echo '1/1 Test #1: inner ....   Passed    0.00 sec'; exit 1")
add_test(NAME slow COMMAND sleep 600)
set_tests_properties(slow PROPERTIES TIMEOUT 0.1)
add_test(NAME crash COMMAND sh -c "kill -SEGV $$")
add_test(NAME absent COMMAND no-such-program)
add_test(NAME off COMMAND true)
set_tests_properties(off PROPERTIES DISABLED ON)
add_test(NAME skip COMMAND echo no GPU)
set_tests_properties(skip PROPERTIES SKIP_REGULAR_EXPRESSION "no GPU")
add_test(NAME long COMMAND sh -c "seq 100000; printf '\\\\033[31mred\\\\033[0m \\\\377'; exit 1")
file(WRITE ${CMAKE_BINARY_DIR}/chatty.cmake "message(STATUS {hello})")
set_property(DIRECTORY PROPERTY TEST_INCLUDE_FILES ${CMAKE_BINARY_DIR}/chatty.cmake)
"""


@pytest.mark.parametrize(
    "engine, arguments",
    [
        ("native", ["--repeat", "until-pass:2"]),
        pytest.param("podman", ["-j3", "-V"], marks=pytest.mark.slow),
    ],
    indirect=["engine"],
)
def test_every_way_that_a_ctest_test_ends_is_reported(checkout, arguments):
    checkout.write("CMakeLists.txt", AWKWARD_TESTS)
    result = checkout.json("test", "--", "--output-junit", "own/r.xml", *arguments, status=8)
    tests = by_name(result["tests"])
    assert tests["regex"].pop("reason").endswith(("Regex=[right]", "Failed"))
    assert {name: (test["status"], test.get("reason")) for name, test in tests.items()} == {
        "range 1...9": ("passed", ""),
        "regex": ("failed", None),
        "flaky": ("passed", "") if "--repeat" in arguments else ("failed", "Failed"),
        "nested": ("failed", "Failed"),
        "slow": ("failed", "Timeout"),
        "crash": ("failed", "SEGFAULT"),
        "absent": ("failed", "Not Run"),
        "off": ("skipped", ""),
        "skip": ("skipped", ""),
        "long": ("failed", "Failed"),
    }
    assert len(result["tests"]) == 10 and tests["slow"]["duration_us"] >= 100_000
    assert tests["regex"]["output"] == "wrong\n"
    assert tests["long"]["output"].endswith("\n100000\nred \ufffd\n")
    assert ElementTree.parse(checkout.root / "build/own/r.xml").getroot().get("tests") == "10"
    assert sorted(checkout.json("test", "--list")["tests"]) == sorted(tests)


@only_native
def test_a_ctest_that_is_too_old_or_leaves_no_report_is_no_pass(checkout):
    checkout.write("CMakeLists.txt", AWKWARD_TESTS)
    env = {"PATH": f"{checkout.root}/bin:/usr/bin"}
    checkout.write("bin/ctest", "#!/bin/sh\necho ctest version 3.20.6\n", 0o755)
    message = checkout.kernkit("test", env=env, status=2).stderr
    assert "needs CTest 3.21 or newer, but found 3.20.6" in message
    checkout.write("bin/ctest", "#!/bin/sh\necho broken; exit 3\n", 0o755)
    (test,) = checkout.json("test", env=env, status=3)["tests"]
    assert (test["name"], test["reason"], test["output"]) == ("ctest", "exit status 3", "broken\n")


@pytest.mark.slow
@only_native
def test_a_generator_of_several_configurations_builds_and_tests_the_same_one(project):
    env = {"CMAKE_GENERATOR": "Ninja Multi-Config"}
    assert project.json("test", "good", env=env)["totals"]["passed"] == 1
    assert project.json("test", "other", "--build-type=Release")["totals"]["passed"] == 1
    project.kernkit("test", "good", "--build-type=Release")
    assert (project.root / "build/Release/gemm_test").exists()


@only_native
def test_a_docker_that_is_podman_is_treated_as_podman(project):
    project.write("bin/docker", '#!/bin/sh\nexec /usr/bin/podman "$@"\n', 0o755)
    project.write("bin/podman", "#!/bin/sh\nexit 1\n", 0o755)
    plan = project.kernkit("start", "--dry-run", "--image=x", env={"PATH": f"{project.root}/bin"})
    assert plan.stdout.startswith("podman run ")


@only_native
@pytest.mark.parametrize(
    "program, command",
    [
        ("ninja", "configure"),
        ("ninja", "profile"),
        ("ninja", "doctor"),
        ("nvidia-smi", "configure"),
        ("nvidia-smi", "status"),
        ("docker", "start --image=x"),
        ("docker", "doctor --image=x"),
    ],
)
def test_an_interrupted_query_is_not_taken_for_a_missing_program(project, program, command):
    env = fake_gpus(project)
    started = project.outside / "started"
    script = f"#!/bin/sh\ntouch '{started}'\nexec sleep 600\n"
    project.write(f"../machine/{program}", script, 0o755)
    with project.popen(*command.split(), env=env, stderr=subprocess.PIPE) as process:
        wait_until(started.exists)
        process.terminate()
        output, errors = process.communicate(timeout=30)
    assert (process.returncode, output) == (128 + signal.SIGTERM, "")
    assert errors == "kernkit: error: interrupted\n"
    assert not list(project.root.rglob("CMakeCache.txt"))


@only_native
def test_an_interrupted_run_keeps_the_tests_that_had_finished(checkout):
    checkout.write(
        "CMakeLists.txt",
        AWKWARD_TESTS.split("add_test(NAME slow")[0]
        + "add_test(NAME off COMMAND true)\nset_tests_properties(off PROPERTIES DISABLED ON)\n"
        + 'add_test(NAME endless COMMAND sh -c "touch started; exec sleep 600")\n',
    )
    with checkout.popen("test", "--format=json", stderr=subprocess.DEVNULL) as process:
        wait_until((checkout.root / "build/started").exists)
        process.terminate()
        tests = json.loads(process.communicate(timeout=30)[0])["tests"]
    assert process.returncode == 128 + signal.SIGTERM
    assert {test["name"]: test["status"] for test in tests} == {
        "range 1...9": "passed",
        "regex": "failed",
        "flaky": "failed",
        "nested": "failed",
        "off": "skipped",
    }
