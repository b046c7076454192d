"""kernkit profile sees a compiler however the build runs it, and leaves the user's files alone."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from support.compilers import KERNEL, nvcc, write_script
from support.programs import (
    KERNKIT,
    PRELOAD,
    SHIM,
    analyze,
    checked,
    kernkit,
    names,
    need,
    profile,
    rules,
    run,
    write,
)

# Compiles NAME.c through each function of libc that starts a program.
STARTER = r"""
#define _GNU_SOURCE
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
#define CC "/usr/bin/gcc"
#define ARGS(name) "gcc", "-c", #name ".c", (char *)0
#define ARGV(name) (char *[]){ARGS(name)}
#define FORKED(call) if (!vfork()) { call; _exit(1); } wait(0)
int main(void) {
    char *envp[] = {"PATH=/usr/bin", 0};
    pid_t pid;
    FORKED(execve(CC, ARGV(execve), envp));
    FORKED(execv(CC, ARGV(execv)));
    FORKED(execvp("gcc", ARGV(execvp)));
    FORKED(execvpe("gcc", ARGV(execvpe), envp));
    FORKED(execl(CC, ARGS(execl)));
    FORKED(execle(CC, ARGS(execle), envp));
    FORKED(execlp("gcc", ARGS(execlp)));
    posix_spawn(&pid, CC, 0, 0, ARGV(posix_spawn), envp), wait(0);
    posix_spawnp(&pid, "gcc", 0, 0, ARGV(posix_spawnp), environ), wait(0);
    return system(CC " -c system.c") || pclose(popen(CC " -c popen.c", "r")) ||
           posix_spawn(&pid, "/absent/gcc", 0, 0, ARGV(absent), envp) == 0;
}
"""


@pytest.fixture(autouse=True)
def source():
    write("a.c", "int a;\n")


def commands(report):
    """The name of each command's first source, or else of its output."""
    return sorted(Path([*row["sources"], row["output"]][0]).name for row in report["commands"])


def script(text, **options):
    return profile("--", "sh", "-ec", text, **options)


def test_every_way_to_start_a_compiler_is_recorded_once():
    run("gcc", "-w", write("starter.c", STARTER), "-o", "starter")
    ways = "execve execv execvp execvpe execl execle execlp posix_spawn posix_spawnp system popen"
    expected = sorted(write(f"{way}.c", "").name for way in ways.split())
    assert commands(profile("--", "./starter")) == expected


@pytest.mark.parametrize(
    "command",
    [
        "env -i /bin/sh -c 'PATH=/usr/bin /usr/bin/gcc -c a.c'",
        f"{sys.executable} -c \"import os, subprocess as s; s.run('gcc -c a.c'.split())\"",
        "LD_PRELOAD=libm.so.6 sh -c 'gcc -c a.c; :'",
        "./wrapper -c a.c",
        "CC=./wrapper ./wrapper -c a.c",
        f"ccache {SHIM} gcc -c a.c",
        "ccache sloppiness=time_macros gcc -c a.c",
    ],
    ids=["cleared", "python", "own preload", "wrapper", "named wrapper", "launchers", "setting"],
)
def test_a_compiler_behind_other_programs_is_recorded_once(command):
    need("ccache")
    write_script("wrapper", 'exec /usr/bin/gcc "$@"')
    report = script(command)
    assert (commands(report), report["findings"]) == (["a.c"], [])


def test_a_compiler_with_any_name_is_known_by_its_variable():
    write_script("odd", "touch a.o")
    assert commands(script("./odd -c a.c", env={"CC": "./odd"})) == ["a.c"]


def test_the_build_s_choice_of_tools_is_not_changed():
    write_script("toolkit/bin/nvcc", "true"), write_script("toolkit/bin/hipcc", "true")
    settings = {"PATH": f"{os.getcwd()}/toolkit/bin:{os.environ['PATH']}", "CC": "/usr/bin/gcc"}
    listing = "env | grep -Ev '^(KERNKIT_|LD_PRELOAD=|ASAN_OPTIONS=|CCACHE_DISABLE=)' | sort"
    script(f"{listing} >inside; gcc -c a.c", env=settings)
    assert Path("inside").read_text() == run("sh", "-c", listing, env=settings).stdout


@pytest.mark.slow
def test_nvcc_at_a_fixed_path_is_one_unit():
    write("k.cu", KERNEL)
    write("Makefile", f"k.o: k.cu\n\t{shutil.which(nvcc())} -arch=sm_80 -c k.cu\n")
    report = profile("--", need("make"))
    assert (commands(report), names(report["archs"])) == (["k.cu"], ["host", "sm_80"])


@pytest.mark.slow
def test_cmake_s_custom_commands_device_links_and_links_are_recorded():
    nvcc()
    write("k.cu", "int main() {}\n")
    write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.19)\nproject(p CUDA)\n"
        "add_custom_command(OUTPUT a.o COMMAND /usr/bin/gcc -c ${CMAKE_SOURCE_DIR}/a.c)\n"
        "add_executable(app k.cu a.o)\n"
        "set_target_properties(app PROPERTIES CUDA_SEPARABLE_COMPILATION ON)\n",
    )
    report = profile("-DCMAKE_CUDA_ARCHITECTURES=80")
    assert commands(report) == ["a.c", "app", "cmake_device_link.o", "k.cu"]
    assert (len(report["links"]), report["findings"]) == (2, [])


@pytest.mark.slow
def test_a_build_can_run_programs_with_address_sanitizer():
    write("plain.c", "int main(void) { return 0; }\n")
    write("own.c", 'const char *__asan_default_options(void) { return ""; }\n')
    run("gcc", "-fsanitize=address", "plain.c", "-o", "plain")
    run("gcc", "-fsanitize=address", "-rdynamic", "plain.c", "own.c", "-o", "own")
    assert commands(script("ASAN_OPTIONS=detect_leaks=0 ./plain; ./own; gcc -c a.c")) == ["a.c"]


def test_the_library_needs_no_version_of_any_libc():
    listing = run("readelf", "--wide", "--dynamic", "--dyn-syms", PRELOAD).stdout
    assert re.findall(r"NEEDED.*\[(.*)\]", listing) == ["libdl.so.2"]
    assert not re.search(r"GLIBC|UND __(\w+san_|(?!stack)\w+_chk|isoc)", listing)


def install(folder):
    os.mkdir(folder)
    for path in [KERNKIT, SHIM, PRELOAD]:
        shutil.copy(path, folder)
    return [f"{folder}/kernkit", "profile", "--format=json", "--", "sh", "-ec"]


def test_kernkit_may_be_in_a_folder_that_ld_preload_cannot_name():
    result = run(*install("my tools:1"), "gcc -c a.c")
    assert (commands(checked(result.stdout)), "preload" in result.stderr) == (["a.c"], False)


def test_a_library_that_cannot_load_is_reported_once_and_the_build_runs():
    command = install("tools")
    write("tools/libkernkit-preload.so", "for another system")
    result = run(*command, f"/bin/true; /bin/true; {SHIM} gcc -c a.c")
    assert commands(checked(result.stdout)) == ["a.c"]
    assert result.stderr.count("libkernkit-preload.so") == 1


BURN = "import time\nwhile time.process_time() < 1.2: pass\n"


@pytest.mark.slow
@pytest.mark.parametrize(
    "command",
    [
        pytest.param("PYTHON burn.py", marks=pytest.mark.full),
        # A server, which still runs when the build ends.
        "mkfifo done; (PYTHON burn.py stay >done 2>&1 &); read line <done",
    ],
)
def test_cpu_time_in_no_recorded_command_is_reported(command):
    write("burn.py", f"{BURN}import sys\nprint(flush=True)\ntime.sleep(len(sys.argv) - 1)\n")
    report = script("gcc -c a.c; " + command.replace("PYTHON", sys.executable))
    build, [recorded] = report["build"], report["commands"]
    assert build["unrecorded_cpu_us"] > 1.1e6 and rules(report) == ["unrecorded-time"]
    assert abs(build["cpu_us"] - build["unrecorded_cpu_us"] - recorded["cpu_us"]) <= 2
    text = kernkit("analyze", ".kernkit/profile", "--save", "s.db").stdout
    assert f"{build['unrecorded_cpu_us'] / build['cpu_us']:.1%} is in no recorded" in text
    assert analyze("s.db")["build"] == build


@pytest.mark.slow
def test_the_shim_s_own_probes_are_not_the_build_s_time():
    write("burn.py", BURN)
    write_script("cc", f'case "$*" in *-###*) {sys.executable} burn.py;; esac; exec gcc "$@"')
    assert script("./cc -c a.c")["build"]["cpu_us"] < 1e6


WRITER = """
cmake_minimum_required(VERSION 3.19)
project(p C)
set(here ${CMAKE_SOURCE_DIR})
configure_file(where.in ${here}/where.h)
file(WRITE ${here}/written.txt ${CMAKE_BINARY_DIR})
file(CREATE_LINK ${CMAKE_BINARY_DIR}/compile_commands.json ${here}/link.json SYMBOLIC)
if(CMAKE_BINARY_DIR MATCHES kernkit)
  file(WRITE ${here}/new/below/file "")
  file(REMOVE ${here}/removed.txt)
endif()
add_custom_command(OUTPUT ${here}/made.h COMMAND pwd > ${here}/made.h)
add_library(one b.c made.h)
"""


def state(path):
    if path.is_symlink():
        return os.readlink(path)
    return path.is_dir() or (path.read_bytes(), path.stat().st_mtime_ns, path.stat().st_mode)


def tree():
    return {path: state(path) for path in Path().rglob("*") if path.parts[0] != ".kernkit"}


@pytest.mark.slow
def test_what_a_project_writes_among_its_sources_is_put_back():
    write("CMakeLists.txt", WRITER)
    write("where.in", '#define WHERE "@CMAKE_BINARY_DIR@"\n')
    write("b.c", '#include "where.h"\nconst char *where = WHERE;\n')
    write("removed.txt", "mine").chmod(0o600)
    run("cmake", "-B", "build", "-G", "Ninja")
    run("cmake", "--build", "build")
    before = tree()
    for arguments in [["--from", "build"], ["--no-reconfigure"]]:
        assert commands(profile(*arguments)) == ["b.c"]
        assert tree() == before
        assert b".kernkit/profile" in Path(".kernkit/profile/build/libone.a").read_bytes()


@pytest.mark.slow
def test_what_was_fetched_into_the_sources_is_fetched_again_for_a_kept_configuration():
    write("dep/CMakeLists.txt", "add_library(dep b.c)\n")
    write("dep/b.c", "#ifndef KEPT\n#error\n#endif\n")
    run("tar", "cf", "dep.tar", "dep")
    write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.19)\nproject(p C)\nadd_library(one a.c)\n"
        "include(FetchContent)\nset(here ${CMAKE_SOURCE_DIR})\n"
        "FetchContent_Declare(dep URL ${here}/dep.tar SOURCE_DIR ${here}/fetched)\n"
        "FetchContent_MakeAvailable(dep)\n",
    )
    for option in ["-DCMAKE_C_FLAGS=-DKEPT", "--no-reconfigure"]:
        assert commands(profile(option)) == ["a.c", "b.c"]
        assert not os.path.exists("fetched")


def project_that_runs(command):
    write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.19)\nproject(p C)\nadd_library(one a.c)\n"
        "add_custom_target(step ALL sh step.sh WORKING_DIRECTORY ${CMAKE_SOURCE_DIR} "
        "USES_TERMINAL)\n",
    )
    write("step.sh", f"set -e\n{command}\n")


TOOLS = """
sed -i s/mine/built/ edited
ar rc new.a a.c
mktemp -d new.XXXXXX
chmod +x mode
rmdir empty
mv renamed renamed.old; mkdir renamed; echo built >renamed/below; rm -r renamed.old
mv moved elsewhere
rm -r linked; ln -s other linked
mkdir -p .kernkit/profile/in/sub; touch .kernkit/profile/in/sub/f; mv .kernkit/profile/in new
tar cf new.tar other; mkdir unpacked; tar xf new.tar -C unpacked
echo from the build >>/dev/stderr
"""


@pytest.mark.slow
def test_temporary_files_modes_and_folders_are_put_back_but_not_the_user_s_log():
    project_that_runs(TOOLS)
    for name in ["edited", "mode", "renamed/below/f", "moved/f", "linked/f", "other/f"]:
        write(name, f"mine: {name}")
    os.mkdir("empty")
    before = tree()
    run("sh", "-c", f"{KERNKIT} profile >>log 2>&1")
    log = Path("log").read_text()
    os.remove("log")
    assert tree() == before
    assert "from the build\n" in log and "Summary" in log


@pytest.mark.slow
def test_what_a_killed_profile_saved_outlives_the_next_profile():
    write("version.h", "mine")
    project_that_runs("echo built >version.h; kill -KILL $PROFILE")
    run("sh", "-c", f"sh -c 'export PROFILE=$$; exec {KERNKIT} profile' | cat")
    project_that_runs("true")
    kept = re.search(r"Your versions are in (\S+),", kernkit("profile").stderr)[1]
    assert [path.read_text() for path in Path(kept).glob("version.h-*[!h]")] == ["mine"]


def test_a_server_that_outlives_the_build_adds_nothing_to_the_profile():
    write("b.c", "int b;\n")
    run("mkfifo", "request", "reply")
    script("gcc -c a.c; (read line <request; gcc -c b.c; echo >reply) >/dev/null 2>&1 &")
    run("sh", "-c", "echo >request; read line <reply")
    assert os.path.exists("b.o") and commands(analyze()) == ["a.c"]


@pytest.mark.slow
def test_an_edit_that_is_not_the_build_s_stays():
    """A static program does not load the library, and so stands for the user's editor."""
    write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.19)\nproject(p C)\nadd_library(one a.c)\n"
        "execute_process(COMMAND ./editor WORKING_DIRECTORY ${CMAKE_SOURCE_DIR})\n",
    )
    editor = '#include <stdio.h>\nint main(void) { fputs("int b;", fopen("a.c", "w")); }\n'
    run("gcc", "-static", write("editor.c", editor), "-o", "editor")
    assert (commands(profile()), Path("a.c").read_text()) == (["a.c"], "int b;")
