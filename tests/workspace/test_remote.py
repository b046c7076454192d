"""A daemon on another machine, whose containers' sockets cannot be reached from here."""

import hashlib
import random
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from support.engines import USER, marked, on_engines, process_tree, tarball, wait_until
from support.programs import need, run, write

pytestmark = on_engines("remote")


def on_daemons_machine(checkout, script):
    run(*checkout.engine.on_its_machine, "sh", "-ec", f"cd {checkout.engine.folder}; {script}")


def checks_of(checkout, **options):
    return {check["name"]: check for check in checkout.json("doctor", **options)["checks"]}


def test_streams_and_statuses_are_the_commands(checkout):
    content = random.Random(1).randbytes(5 << 20)
    path = checkout.write("input", content)
    with path.open("rb") as file:
        script = "cat; echo err >/dev/stderr; exit 125"
        options = {"stdin": file, "stderr": subprocess.PIPE, "text": False}
        with checkout.popen("exec", "sh", "-c", script, **options) as process:
            output, errors = process.communicate(timeout=120)
    assert hashlib.md5(output).digest() == hashlib.md5(content).digest()
    assert process.returncode == 125 and errors.endswith(b"\nerr\n")
    assert list(checkout.outside.glob("state/kernkit/workspaces/*/remote-container"))

    assert "cannot run absent" in checkout.kernkit("exec", "absent", status=127).stderr
    script = "for n in 1 2 3; do echo out; echo err >&2; done; kill -SEGV $$"
    with checkout.popen("exec", "sh", "-c", script, stderr=subprocess.STDOUT) as process:
        assert (process.stdout.read(), process.wait()) == ("out\nerr\n" * 3, 139)
    with checkout.popen("exec", "yes") as process:
        process.stdout.close()
        assert process.wait(30) == 128 + signal.SIGPIPE


def test_an_interrupt_leaves_no_orphan_even_if_no_stream_moves(checkout):
    for number in [signal.SIGTERM, signal.SIGKILL]:
        marker, args = process_tree("yes &")
        with open("/dev/zero") as endless, checkout.popen(*args, stdin=endless) as process:
            wait_until(lambda: len(marked(marker)) == 3, seconds=120)
            process.send_signal(number)
            assert process.wait(30) in (-number, 128 + number)
            wait_until(lambda: not marked(marker))


@pytest.mark.full
def test_the_container_is_restarted_and_replaced_but_not_while_busy(checkout):
    first = checkout.json("start")["id"]
    checkout.engine.client("stop", first)
    command = ["exec", "sh", "-c", "echo running; sleep 600"]
    with checkout.popen(*command, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline() == "running\n"
        message = checkout.kernkit("exec", "--shm=1G", "true", status=2).stderr
        assert "running other commands" in message
        checkout.engine.client("kill", first)
        assert process.wait(30) > 128
    assert checkout.json("start", "--shm=1G")["id"] != first


def test_another_folder_at_the_projects_path_is_refused(checkout):
    root = checkout.engine.folder / "unshared/project"
    write(root / "kernkit.toml", "")
    shutil.chown(root, USER.pw_uid)
    on_daemons_machine(checkout, "mkdir unshared/project; touch unshared/project/kernkit.toml")
    message = checkout.kernkit("exec", "true", cwd=root, status=2).stderr
    assert f"runs on far-away, and cannot see the project's folder {root}." in message
    assert [path.name for path in root.iterdir()] == ["kernkit.toml"]
    assert not checkout.engine.containers()
    assert not list(checkout.outside.glob("state/kernkit/workspaces/*"))


def test_a_daemon_that_sees_only_the_project_will_do(checkout):
    state = checkout.engine.folder / "unshared/state"
    env = {"XDG_STATE_HOME": str(state)}
    checkout.output("sh", "-c", "touch ~/kept", env=env)
    assert list(checkout.root.glob(".kernkit/containers/*/shared/home/kept"))
    checkout.kernkit("clean", "--all", env=env)
    assert not [*checkout.root.glob(".kernkit/containers/*"), *state.glob("*/workspaces/*")]


NVIDIA_SMI = b"""#!/bin/sh
if test -e /dev/shm/lost; then echo "Failed to initialize NVML: Unknown Error"; exit 255; fi
echo 9.0
"""
GPUS = """mkdir -p unshared/gpus; cd unshared/gpus
mkdir -p dev/dri sys/class/kfd/kfd/topology/nodes/1
mknod dev/kfd c 1 3; mknod dev/dri/renderD129 c 1 3; chgrp 4242 dev/kfd; chmod 660 dev/kfd
touch dev/nvidiactl; echo gfx_target_version 90402 >sys/class/kfd/kfd/topology/nodes/1/properties
"""


def test_the_gpus_are_those_of_the_daemons_machine(checkout):
    machine = checkout.engine.folder / "unshared/gpus"
    write(machine / "dev/kfd", "")
    write(machine / "sys/class/kfd/kfd/topology/nodes/1/properties", "gfx_target_version 110003\n")
    on_daemons_machine(checkout, GPUS)
    shell = Path(shutil.which(need("busybox"))).read_bytes()
    files = {"bin/sh": shell, "bin/nvidia-smi": NVIDIA_SMI}
    content = tarball(files, {"lib": "usr/lib", "lib64": "usr/lib64"})
    image = checkout.engine.import_image("localhost/kernkit-test:gpus", content)
    env = {"KERNKIT_SYSROOT": str(machine), "KERNKIT_IMAGE": image}
    checkout.write("CMakeLists.txt", "cmake_minimum_required(VERSION 3.19)\nproject(p NONE)\n")
    assert checkout.json("status", env=env)["archs"] == []
    checkout.kernkit("configure", env=env)
    cache = (checkout.root / "build/CMakeCache.txt").read_text()
    assert "=gfx942\n" in cache and "=90\n" in cache and "gfx1103" not in cache

    script = "test -w /dev/kfd -a -c /dev/dri/renderD129 && >/dev/shm/lost"
    checkout.output("sh", "-c", script, env=env)
    checks = checks_of(checkout, env=env, status=1)
    assert checks["Engine"]["detail"].startswith("docker on far-away")
    assert "`exec`" in checks["Connection"]["detail"]
    assert "has lost its GPUs: Failed to initialize NVML" in checks["GPU access"]["detail"]
