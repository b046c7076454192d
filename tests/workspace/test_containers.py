"""Starting, replacing and removing a checkout's container, with real engines."""

import json
import os
import shutil
import stat
import subprocess
from pathlib import Path

import pytest

from support.engines import (
    IMAGE,
    USER,
    USR_LINKS,
    Checkout,
    give_to_user,
    marked,
    on_engines,
    process_tree,
    started,
    tarball,
    wait_until,
)
from support.programs import SHIM, checked, need, run, write

both_engines = on_engines("docker", "podman")
# For logic that is the same under either engine.
either_engine = on_engines("docker", full=["podman"])


def container_id(checkout, **options):
    return checkout.json("status", **options)["id"]


@both_engines
def test_it_starts_on_demand_once_for_each_checkout(checkout):
    other = Checkout(checkout.engine)
    assert checkout.json("status")["state"] == "absent" and not checkout.engine.containers()
    checkout.output("touch", "/tmp/here")
    assert checkout.output("ls", "/tmp/here") == "/tmp/here\n"
    other.kernkit("exec", "test", "-e", "/tmp/here", status=1)
    assert len(checkout.engine.containers()) == 2

    checkout.kernkit("stop")
    assert checkout.engine.containers() == [other.json("status")["container"]]
    assert "no container" in checkout.kernkit("stop").stderr


@either_engine
def test_starts_at_once_share_one_container(checkout):
    processes = [
        checkout.popen("exec", "cat", "/etc/hostname", stderr=subprocess.PIPE) for _ in range(4)
    ]
    assert len({process.communicate()[0] for process in processes}) == 1
    assert ([process.returncode for process in processes], len(checkout.engine.containers())) == (
        [0] * 4,
        1,
    )


@both_engines
def test_it_is_found_by_label_and_restarted(checkout):
    first = checkout.json("start")
    checkout.engine.client("rename", first["container"], "renamed")
    checkout.engine.client("stop", "--time=600", "renamed")
    assert checkout.json("status")["state"] == "exited"
    assert checkout.output("echo", "awake") == "awake\n" and container_id(checkout) == first["id"]


@both_engines
def test_orphans_are_reaped_and_shared_memory_is_large(checkout):
    checkout.output("sh", "-c", "sleep 0.1 >/dev/null 2>&1 &")
    wait_until(lambda: "(sleep)" not in checkout.output("sh", "-c", "cat /proc/[0-9]*/stat; true"))
    assert checkout.output("df", "-BG", "--output=size", "/dev/shm").split()[-1] == "8G"


@both_engines
def test_a_changed_setting_or_image_is_explained(checkout):
    first = checkout.json("start")["id"]
    checkout.write("kernkit.toml", '[workspace]\nshm = "1G"\n')
    assert checkout.json("status")["changes"] == [
        "the shared memory changed from 8.59 GB to 1.07 GB"
    ]
    assert "the shared memory changed" in checkout.kernkit("exec", "true").stderr
    assert container_id(checkout) != first

    tag = {"KERNKIT_IMAGE": "localhost/kernkit-test:moving"}
    for version in [b"one", b"two"]:
        checkout.engine.import_image(tag["KERNKIT_IMAGE"], tarball({"version": version}, USR_LINKS))
        result = checkout.kernkit("exec", "cat", "/version", env=tag)
        assert result.stdout == version.decode() and "the image changed from" in result.stderr
    assert len(checkout.engine.containers()) == 4


@either_engine
def test_a_replaced_container_is_kept_and_comes_back_with_its_settings(checkout):
    checkout.output("touch", "/tmp/installed")
    (name,) = checkout.engine.containers()
    message = checkout.kernkit("exec", "--shm=1G", "test", "-e", "/tmp/installed", status=1).stderr
    (kept,) = set(checkout.engine.containers()) - {name}
    assert f"kept, stopped, as {kept}" in message
    assert checkout.engine.client("ps", "--format={{.Names}}").stdout.split() == [name]
    checkout.output("test", "-e", "/tmp/installed")
    assert checkout.json("status")["container"] == name
    checkout.kernkit("stop")
    assert len(checkout.engine.containers()) == 1
    checkout.kernkit("clean", "--all")
    assert leaves_nothing(checkout)


@on_engines("docker")
@pytest.mark.parametrize("is_marked", [pytest.param(True, marks=pytest.mark.full), False])
def test_each_docker_context_has_its_own_container(checkout, is_marked):
    env = {"DOCKER_HOST": None, "DOCKER_CONFIG": str(checkout.outside / "docker")}

    def use(name):
        checkout.run("docker", "context", "use", name, env=env)

    with started("docker") as second:
        for name, engine in [("first", checkout.engine), ("second", second)]:
            host = f"--docker=host={engine.env['DOCKER_HOST']}"
            checkout.run("docker", "context", "create", name, host, env=env)
        use("first")
        checkout.output("touch", "/tmp/first", "/.kernkit/home/first", env=env)
        if not is_marked:  # as 0.1.0 left it
            next(checkout.outside.glob("state/kernkit/workspaces/*/context")).unlink()
        use("second")
        checkout.kernkit("exec", "test", "-e", "/tmp/first", env=env, status=1)
        assert len(second.containers()) == 1
        checkout.kernkit("clean", "--all", env=env)
        use("first")
        checkout.output("ls", "/tmp/first", "/.kernkit/home/first", env=env)


@either_engine
def test_sizes_that_round_alike_are_still_a_change(checkout):
    checkout.kernkit("start", "--shm=8192M")
    assert checkout.json("status", "--shm=8G")["changes"] == []
    assert checkout.json("status", "--shm=8193M")["changes"] == [
        f"the shared memory changed from {8192 << 20:,} bytes to {8193 << 20:,} bytes"
    ]


@both_engines
def test_a_container_is_kept_if_its_replacement_cannot_start(checkout):
    checkout.output("touch", "/tmp/installed")
    names = checkout.engine.containers()
    write(checkout.outside / "machine/dev/nvidiactl", "")
    for args, env in [
        (["--network", "absent"], {}),
        ([], {"KERNKIT_SYSROOT": str(checkout.outside / "machine")}),
    ]:
        assert "is kept" in checkout.kernkit("start", *args, env=env, status=2).stderr
        assert checkout.engine.containers() == names
        checkout.output("test", "-e", "/tmp/installed")


@either_engine
def test_a_busy_container_is_not_replaced_and_a_stopped_one_is_no_success(checkout):
    with checkout.popen(
        "exec", "sh", "-c", "echo running; sleep 600", stderr=subprocess.PIPE
    ) as process:
        process.stdout.readline()
        assert (
            "running other commands"
            in checkout.kernkit("exec", "--shm=1G", "true", status=2).stderr
        )
        checkout.kernkit("stop")
        assert process.wait(30) > 128


@either_engine
def test_a_project_folder_that_is_recreated_is_mounted_again(checkout):
    checkout.kernkit("start")
    shutil.rmtree(checkout.root)
    checkout.write("kernkit.toml", "# new\n")
    assert checkout.output("cat", "kernkit.toml") == "# new\n"


@either_engine
@pytest.mark.parametrize(
    "setting, risk",
    [
        ('mounts = ["../secret:/data:ro"]', "a read-only mount of"),
        ('mounts = ["link:/data"]', "secret"),
        ("privileged = true", "privileged mode"),
        ('capabilities = ["SYS_PTRACE"]', "SYS_PTRACE"),
        ('devices = ["/dev/null"]', "/dev/null"),
        ('network = "host"', "the network host"),
    ],
)
def test_the_projects_file_needs_consent(checkout, setting, risk):
    write(checkout.outside / "secret/key", "k")
    (checkout.root / "link").symlink_to("../secret")
    checkout.write("kernkit.toml", f"[workspace]\n{setting}\n")
    message = checkout.kernkit("exec", "true", env={"KERNKIT_NETWORK": None}, status=2).stderr
    assert risk in message and "--allow" in message and not checkout.engine.containers()


@either_engine
def test_consent_is_given_once_and_only_for_what_was_shown(checkout):
    for name in ["a", "b"]:
        write(checkout.outside / name / "x", name)
    checkout.write("inside/y", "y")
    checkout.write("kernkit.toml", '[workspace]\nmounts = ["../a:/data:ro", "inside:/in"]\n')
    checkout.kernkit("start", "--allow")
    assert checkout.output("cat", "/data/x", "/in/y") == "ay"
    checkout.kernkit("exec", "touch", "/data/z", status=1)
    checkout.write("kernkit.toml", '[workspace]\nmounts = ["../b:/data:ro"]\n')
    checkout.kernkit("exec", "true", status=2)


@either_engine
def test_a_git_file_cannot_bring_in_another_repository(checkout):
    write(checkout.outside / "theirs/.git/worktrees/w/gitdir", f"{checkout.outside}/w/.git\n")
    checkout.write(".git", "gitdir: ../theirs/.git/worktrees/w\n")
    checkout.kernkit("exec", "test", "-e", checkout.outside / "theirs", status=1)


@either_engine
def test_the_hosts_files_and_kernkits_own_are_out_of_a_projects_reach(checkout):
    table = checkout.write("passwd", "root:x:0:0::/root:/bin/sh\n")
    checkout.kernkit("start", "--mount", "passwd:/etc/passwd")
    assert table.read_text() == "root:x:0:0::/root:/bin/sh\n"
    checkout.write("kernkit.toml", '[workspace]\nmounts = ["passwd:/.kernkit/kernkit-shim"]\n')
    assert "reserved for kernkit" in checkout.kernkit("start", status=2).stderr


@both_engines
def test_stop_finds_a_container_that_only_flags_asked_for(checkout):
    checkout.write("kernkit.toml", '[workspace]\nengine = "native"\n')
    checkout.kernkit("start")
    checkout.kernkit("stop", env={"KERNKIT_ENGINE": None, "KERNKIT_IMAGE": None})
    assert not checkout.engine.containers()


def fake_amd_gpu(checkout):
    machine = checkout.outside / "machine"
    for node in ["dev/kfd", "dev/dri/renderD128"]:
        (machine / node).parent.mkdir(parents=True, exist_ok=True)
        (machine / node).symlink_to("/dev/null")
    for number, version in enumerate([0, 90010]):
        write(
            machine / f"sys/class/kfd/kfd/topology/nodes/{number}/properties",
            f"gfx_target_version {version}\n",
        )
    give_to_user(machine)
    return {"KERNKIT_SYSROOT": str(machine)}


@both_engines
def test_an_amd_gpu_is_passed_through(checkout):
    env = fake_amd_gpu(checkout)
    assert checkout.json("start", env=env)["archs"] == ["gfx90a"]
    checkout.output("sh", "-c", "test -c /dev/kfd && test -c /dev/dri/renderD128", env=env)
    if checkout.engine.name == "docker":
        assert str(os.stat("/dev/null").st_gid) in checkout.output("id", "-G", env=env).split()
    checkout.kernkit("exec", "--gpu=none", "test", "-e", "/dev/kfd", env=env, status=1)


@both_engines
@pytest.mark.skipif(os.getuid() != 0, reason="only root makes a device")
def test_doctor_knows_whether_a_gpu_of_a_group_can_be_opened_inside(checkout):
    options = {"env": fake_amd_gpu(checkout), "extra_groups": [44]}
    node = checkout.outside / "machine/dev/kfd"
    node.unlink()
    os.mknod(node, stat.S_IFCHR, os.stat("/dev/null").st_rdev)
    os.chown(node, 0, 44)
    node.chmod(0o660)
    checkout.kernkit("start", env=options["env"])  # before the user has joined the group
    is_docker = checkout.engine.name == "docker"
    checkout.kernkit("exec", "test", "-w", "/dev/kfd", status=0 if is_docker else 1, **options)
    checks = checkout.json("doctor", status=0 if is_docker else 1, **options)["checks"]
    fixes = [check["fix"] for check in checks if check["name"] == "GPU access"]
    assert ["kernkit stop" in fix for fix in fixes] == ([] if is_docker else [True])


@on_engines("docker")
def test_doctor_says_how_a_container_gets_its_lost_gpu_back(checkout):
    env = fake_amd_gpu(checkout)
    name = checkout.json("start", env=env)["container"]
    checkout.engine.client("exec", name, "rm", "/dev/kfd")
    checks = checkout.json("doctor", env=env, status=1)["checks"]
    (check,) = [check for check in checks if check["status"] == "error"]
    assert "has lost its GPUs" in check["detail"] and f"`docker restart {name}`" in check["fix"]
    checkout.engine.client("restart", name)
    checkout.json("doctor", env=env)


@on_engines("podman", full=["docker"])
def test_a_container_whose_socket_is_gone_is_reached_through_exec(checkout):
    checkout.output("rm", "/.kernkit/socket")
    detach_keys = "\x10\x11"
    result = checkout.kernkit("exec", "sh", "-c", "cat; exit 3", input=detach_keys, status=3)
    assert result.stdout == detach_keys
    marker, args = process_tree()
    with checkout.popen(*args) as process:
        wait_until(lambda: len(marked(marker)) == 3)
        process.kill()
    wait_until(lambda: not marked(marker))


def leaves_nothing(checkout):
    return not checkout.engine.containers() and not list(
        checkout.outside.glob("state/kernkit/workspaces/*")
    )


@both_engines
def test_a_failed_start_leaves_nothing(checkout):
    write(checkout.outside / "machine/dev/nvidiactl", "")
    for args, env, message in [
        (["--image", "localhost/absent:1"], {}, "has no image localhost/absent:1"),
        (["--image=--privileged"], {}, "not the name of an image"),
        (["--mount", "../absent"], {}, "cannot mount"),
        (["--network", "absent"], {}, "absent"),
        ([], {"KERNKIT_SYSROOT": str(checkout.outside / "machine")}, "failed"),
        ([], {"PATH": "/nowhere"}, "is not installed"),
    ]:
        result = checkout.kernkit("exec", *args, "true", env=env, status=2)
        assert message in result.stderr and result.stderr.count("kernkit: error") == 1
        assert leaves_nothing(checkout) and not (checkout.outside / "absent").exists(), args


@both_engines
def test_an_unreachable_daemon_is_named(checkout):
    env = dict.fromkeys(
        ["DOCKER_HOST", "CONTAINER_HOST"], f"unix://{checkout.outside}/nobody-listens"
    )
    assert "cannot be reached" in checkout.kernkit("start", env=env, status=2).stderr
    assert "cannot be reached" in checkout.json("doctor", env=env, status=1)["checks"][1]["fix"]
    assert leaves_nothing(checkout)


@both_engines
def test_someone_elses_container_is_never_touched(checkout):
    checkout.engine.client("create", "--name=theirs", "--network=none", IMAGE, "true")
    assert "not this checkout's" in checkout.kernkit("start", "--name=theirs", status=2).stderr
    checkout.kernkit("stop", "--name=theirs")
    checkout.kernkit("start")
    checkout.kernkit(
        "clean", "--all"
    )
    assert checkout.engine.containers() == ["theirs"] and not list(
        checkout.outside.glob("state/*/workspaces/*")
    )


@both_engines
def test_a_container_of_an_image_committed_from_ours_is_not_ours(checkout):
    image = "localhost/kernkit-test:committed"
    checkout.engine.client("commit", "--pause=false", checkout.json("start")["id"], image)
    checkout.engine.client("create", "--name=theirs", "--network=none", image, "true")
    checkout.kernkit("stop")
    assert checkout.engine.containers() == ["theirs"]


@both_engines
def test_a_dry_run_starts_nothing_and_its_commands_work(checkout):
    plan = checkout.output(
        "--dry-run", "python3", "-c", "import os; print(os.environ['PYTHONUNBUFFERED'])"
    )
    assert plan.startswith(f"{checkout.engine.name} run ") and leaves_nothing(checkout)
    checkout.kernkit("start")
    assert checkout.run("sh", "-c", plan.splitlines()[-1]).stdout == "1\n"


@either_engine
def test_an_image_with_only_busybox_will_do(checkout):
    if "INTERP" in run("readelf", "-l", SHIM).stdout:
        pytest.skip("under the sanitizers the shim is not static")
    content = tarball({"usr/bin/sh": Path(shutil.which(need("busybox"))).read_bytes()})
    checkout.engine.import_image("localhost/kernkit-test:busybox", content)
    env = {"KERNKIT_IMAGE": None, "KERNKIT_MOUNTS": None}
    settings = (
        '\ufeff{ // a comment\r\n "url": "a//b", /* "image": "x" */ "image":'
        ' "localhost/kernkit-test:busybox",\r\n}'
    )
    checkout.write(".devcontainer/devcontainer.json", settings)
    assert checkout.kernkit("shell", input="echo $HOME", env=env).stdout == "/.kernkit/home\n"
    checks = {
        check["name"]: check for check in checkout.json("doctor", env=env, status=1)["checks"]
    }
    assert checks["CMake"]["status"] == "error" and "in the image" in checks["CMake"]["fix"]


CMAKE = "cmake_minimum_required(VERSION 3.19)\nproject(p CXX)\nadd_library(k STATIC k.cpp)\n"


@on_engines("docker", full=["podman", "apptainer", "remote"])
@pytest.mark.parametrize(
    "args", [["-DCMAKE_CXX_COMPILER=clang++-19", "k"], ["--", "clang++-19", "-c", "k.cpp"]]
)
def test_profile_runs_inside_and_reports_the_hosts_paths(checkout, args):
    need("clang++-19")
    image = checkout.engine.import_image(
        "localhost/kernkit-test:inside", tarball({"only/inside.h": b""}, USR_LINKS)
    )
    checkout.write("CMakeLists.txt", CMAKE)
    checkout.write("k.cpp", '#include "/only/inside.h"\n')
    env = {"KERNKIT_IMAGE": image}
    report = checked(
        checkout.kernkit("profile", "--format=json", "--granularity=0", *args, env=env).stdout
    )
    assert [unit["name"] for unit in report["units"]] == [str(checkout.root / "k.cpp")]
    assert [header["name"] for header in report["headers"]] == ["/only/inside.h"]
    assert (checkout.root / ".kernkit/profile/traces/build.json").stat().st_uid == USER.pw_uid
    assert (
        "outside the project"
        in checkout.kernkit("profile", "--dir=../out", env=env, status=2).stderr
    )


CK_CMAKE = """cmake_minimum_required(VERSION 3.19)
project(ck CXX)
enable_testing()
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
file(WRITE ${CMAKE_BINARY_DIR}/seen "${GPU_TARGETS} ${DTYPES} ${CMAKE_BUILD_TYPE} ${X}")
add_custom_target(tests)
foreach(name test_mma test_slow)
  add_executable(${name} EXCLUDE_FROM_ALL main.cpp)
  add_dependencies(tests ${name})
  add_test(NAME ${name} COMMAND ${name})
endforeach()
set_tests_properties(test_mma PROPERTIES LABELS SMOKE_TEST)
"""
CK_MAIN = (
    'extern "C" int puts(const char *);\nint main(int n, char **args) { while (--n)'
    " puts(args[n]); }\n"
)


@either_engine
def test_the_ck_names_take_the_scripts_arguments(checkout):
    (checkout.root / "kernkit.toml").rename(checkout.root / ".ck-project-root")
    checkout.write("CMakeLists.txt", CK_CMAKE)
    checkout.write("main.cpp", CK_MAIN)
    checkout.write(".git/HEAD", "ref: refs/heads/me/topic\n")
    checkout.write("script/x", "Mixed\n")
    env = {"KERNKIT_IMAGE": None, "CK_DOCKER_IMAGE": IMAGE, "CK_GPU_TARGET": "gfx942"}

    def ck(program, *args, **options):
        return checkout.kernkit(*args, program=program, env=env, cwd="script", **options)

    ck("ck-docker", "start")
    (name,) = checkout.engine.containers()
    assert name.startswith(f"ck_{USER.pw_name}_me_topic_")
    ck("ck-docker", "configure", "--dtypes", "fp16;fp32", "-D", "X=1")
    assert (checkout.root / "build/seen").read_text() == "gfx942 fp16;fp32 Release 1"
    ck("ck-docker", "build", "-j", "2", "test_mma")
    assert "1 passed" in ck("ck-docker", "test", "test_mma").stdout
    assert (
        "more\n--gtest_repeat=2\n"
        in ck("ck-docker", "test", "test_mma", "--gtest_repeat=2", "--", "more").stdout
    )
    assert "1 passed" in ck("ck-docker", "test", "--smoke").stdout
    assert "2 passed" in ck("ck-docker", "test", "--all").stdout
    assert ck("ck-exec", "pwd").stdout == "/workspace\n"
    assert (
        ck("ck-exec", "-i", "-w", "/workspace/script", "grep", "-i", "mixed", "x").stdout
        == "Mixed\n"
    )

    ck("ck-build-analysis", "test_mma")
    assert "main.cpp" in (checkout.root / "script/build_time_analysis_report.md").read_text()
    record = json.loads((checkout.root / ".kernkit/profile/traces/build.json").read_text())
    assert (
        record["kernkit_build"]["granularity_us"] == 1
        and (checkout.root / "build/bin/test_mma").exists()
    )

    # kernkit itself finds the same container.
    checkout.output("true")
    ck("ck-docker", "start", "second")
    assert checkout.engine.containers() == [name, "second"]
    ck("ck-docker", "stop", "second")
    assert checkout.engine.containers() == [name]
