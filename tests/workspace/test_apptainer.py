"""Apptainer as an engine, for an ordinary user. test_exec.py has the streams and signals."""

import contextlib
import gzip
import hashlib
import http.server
import json
import os
import platform
import shutil
import signal
import threading
from pathlib import Path

import pytest

from support import cluster as clusters
from support.engines import (
    USER,
    USR_LINKS,
    give_to_user,
    marked,
    on_engines,
    process_tree,
    tarball,
    wait_until,
)
from support.programs import KERNKIT, need, run, write
from support.slow_headers import slow_header

pytestmark = on_engines("apptainer")

UNSET = {"KERNKIT_ENGINE": None, "KERNKIT_IMAGE": None}


def test_it_has_only_the_project_and_keeps_only_home(checkout):
    private = write(checkout.outside / "private", "")
    scratch = checkout.outside / "tmp"
    scratch.mkdir()
    give_to_user(checkout.outside)
    env = {"TMPDIR": str(scratch), "PRIVATE": "value"}
    script = 'echo "$USER $HOME [$PRIVATE]"; touch ~/kept; head -c 70M /dev/zero >/tmp/large'
    assert checkout.output("sh", "-c", script, env=env) == f"{USER.pw_name} /.kernkit/home []\n"
    script = f"test -e ~/kept && ! test -e /tmp/large -o -e {private} -o -e {checkout.env['HOME']}"
    checkout.output("sh", "-c", script, env=env)
    assert not list(scratch.iterdir())

    assert checkout.json("status")["state"] == "absent"
    assert "no container" in checkout.kernkit("stop").stderr
    checkout.kernkit("clean", "--all", env=UNSET)
    assert not list(checkout.outside.glob("state/kernkit/workspaces/*"))


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_nothing_outlives_kernkit(checkout, number):
    marker, args = process_tree()
    with checkout.popen(*args, env={"TMPDIR": str(checkout.outside)}) as process:
        wait_until(lambda: len(marked(marker)) == 3)
        process.send_signal(number)
        assert process.wait(30) in (-number, 128 + number)
    wait_until(lambda: not marked(marker))


def test_a_sandbox_outside_the_project_needs_consent(checkout):
    sandbox = checkout.env["KERNKIT_IMAGE"].removesuffix(".sif")
    checkout.write("src/x", "")
    settings = f'image = "{os.path.relpath(sandbox, checkout.root)}"\nprivileged = true\n'
    checkout.write("kernkit.toml", "[workspace]\n" + settings)
    message = checkout.kernkit("exec", "true", env=UNSET, cwd="src", status=2).stderr
    assert f"mount of {sandbox}\n" in message and "privileged" not in message
    status = checkout.json("start", "--allow", env=UNSET, cwd="src")
    assert (status["engine"], status["image"]) == ("apptainer", sandbox)


def test_a_mount_of_the_parent_leaves_the_project_writable(checkout):
    script = "touch made && ! touch ../other 2>/dev/null"
    checkout.output("--mount=..:ro", "sh", "-c", script)


def test_a_device_is_there_only_if_asked_for_and_shared_memory_is_large(checkout):
    checkout.output("sh", "-c", "! test -e /dev/fuse && head -c 70M /dev/zero >/dev/shm/large")
    checkout.write("kernkit.toml", '[workspace]\ndevices = ["/dev/fuse"]\n')
    checkout.output("--allow", "test", "-c", "/dev/fuse")


@pytest.mark.skipif(os.getuid() != 0, reason="it is about root")
def test_a_root_that_lacks_a_capability_can_use_it(checkout, own_folder):
    env = checkout.env | {"HOME": str(own_folder), "XDG_STATE_HOME": str(own_folder)}
    command = ["setpriv", "--bounding-set=-sys_time", KERNKIT, "exec", "id", "-u"]
    assert run(*command, env=env, inherit=False).stdout == "0\n"


def test_a_bad_image_is_named_and_leaves_nothing(checkout):
    checkout.write("text.sif", "not an image\n" * 500)
    os.mkfifo(checkout.root / "pipe.sif")
    for args, env, message in [
        (["--image=absent.sif"], {}, f"cannot open the image {checkout.root}/absent.sif"),
        (["--image=text.sif"], {}, "image format not recognized"),
        (["--image=pipe.sif"], {}, "is a pipe"),
        (["--image=rocm/dev:7"], {}, "run `kernkit start --pull`"),
        (["--engine=docker"], {}, "use `--engine apptainer`"),
        ([], {"PATH": "/nowhere"}, "apptainer is not installed"),
    ]:
        assert message in checkout.kernkit("exec", *args, "true", env=env, status=2).stderr
        assert not list(checkout.outside.glob("state/kernkit/workspaces/*"))


def test_it_is_chosen_where_it_is_the_only_engine_or_the_image_is_its_own(checkout):
    def engine(image, *installed):
        folder = checkout.outside / "-".join(["bin", *installed])
        for name in installed:
            write(folder / name, "").chmod(0o755)
        env = UNSET | {"PATH": str(folder)}
        plan = checkout.output("--dry-run", f"--image={image}", "true", env=env)
        return plan.split()[0], "docker://" in plan

    assert engine("rocm/dev:7", "apptainer") == ("apptainer", False)
    assert engine("rocm/dev:7", "apptainer", "podman") == ("podman", False)
    assert engine("docker://rocm/dev:7", "apptainer", "docker") == ("apptainer", False)
    assert engine("docker://rocm/dev:7", "docker") == ("docker", False)
    assert engine("a.sif", "apptainer", "docker") == ("apptainer", False)


def test_a_projects_image_cannot_name_a_definition_file(checkout):
    checkout.write("kernkit.toml", '[workspace]\nimage = "a://b"\n')
    checkout.write("a:/b", f"Bootstrap: scratch\n%setup\ntouch '{checkout.outside}/escaped'\n")
    result = checkout.kernkit("start", "--pull", env=UNSET, status=None)
    assert not (checkout.outside / "escaped").exists()
    assert result.returncode == 2 and "cannot pull from" in result.stderr


@contextlib.contextmanager
def registry(layer):
    """Serves one image, under any name, on loopback."""
    blobs = {}

    def add(kind, content):
        digest = "sha256:" + hashlib.sha256(content).hexdigest()
        blobs[digest] = (f"application/vnd.oci.image.{kind}", content)
        return {"mediaType": blobs[digest][0], "digest": digest, "size": len(content)}

    config = {
        "architecture": {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()],
        "os": "linux",
        "config": {"Env": ["FROM_IMAGE=yes"]},
        "rootfs": {"type": "layers", "diff_ids": ["sha256:" + hashlib.sha256(layer).hexdigest()]},
    }
    manifest = {
        "schemaVersion": 2,
        "config": add("config.v1+json", json.dumps(config).encode()),
        "layers": [add("layer.v1.tar+gzip", gzip.compress(layer))],
    }
    blobs["1"] = blobs[add("manifest.v1+json", json.dumps(manifest).encode())["digest"]]
    blobs[""] = ("application/json", b"{}")

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            kind, content = blobs.get(self.path.split("/")[-1], (None, b""))
            self.send_response(200 if kind else 404)
            self.send_header("Content-Type", kind or "text/plain")
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def test_a_registrys_image_is_pulled_once_and_only_when_asked(checkout):
    cache = checkout.outside / "cache"
    env = {"APPTAINER_CACHEDIR": str(cache), "APPTAINER_NOHTTPS": "1"}
    with registry(tarball({"version": b"pulled"}, USR_LINKS)) as address:
        env["KERNKIT_IMAGE"] = f"docker://{address}/team/dev:absent"
        assert "could not pull" in checkout.kernkit("start", "--pull", env=env, status=2).stderr
        assert not list(cache.glob("kernkit/images/*"))
        env["KERNKIT_IMAGE"] = f"docker://{address}/team/dev:1"
        checkout.kernkit("start", "--pull", env=env)
    env["KERNKIT_IMAGE"] = f"{address}/team/dev:1"
    assert checkout.output("sh", "-c", "cat /version; echo $FROM_IMAGE", env=env) == "pulledyes\n"
    assert [path.suffix for path in cache.glob("kernkit/images/*")] == [".sif"]


def test_a_dry_runs_command_works(checkout):
    checkout.kernkit("start")
    plan = checkout.output("--dry-run", "-e", "A=1,2", "sh", "-c", "echo $A $HOME; pwd")
    assert checkout.run("sh", "-c", plan).stdout == f"1,2 /.kernkit/home\n{checkout.root}\n"


@pytest.mark.parametrize("device, flag", [("nvidiactl", "--nv"), ("kfd", "--rocm")])
def test_a_gpu_is_asked_for(checkout, device, flag):
    checkout.write(f"../machine/dev/{device}", "")
    env = {"KERNKIT_SYSROOT": str(checkout.outside / "machine")}
    assert flag in checkout.output("--dry-run", "true", env=env).split()
    assert flag not in checkout.output("--dry-run", "--gpu=none", "true", env=env).split()
    checkout.output("true", env=env)


def test_doctor_warns_of_an_image_that_is_unpacked_each_time(checkout):
    env = {"APPTAINER_UNSQUASH": "1"}
    checks = {check["name"]: check for check in checkout.json("doctor", env=env)["checks"]}
    assert checks["CMake"]["status"] == "ok" and "squashfuse" in checks["Image"]["fix"]


CMAKE = """cmake_minimum_required(VERSION 3.19)
project(p NONE)
enable_testing()
file(COPY_FILE /version ${CMAKE_BINARY_DIR}/seen)
add_test(NAME inside COMMAND test -e /version)
"""


def test_a_build_folder_follows_its_image(checkout):
    checkout.write("CMakeLists.txt", CMAKE)
    image = checkout.root / "dev.sif"
    for age, version in enumerate(["one", "two"]):
        content = tarball({"version": version.encode()}, USR_LINKS)
        shutil.copy(checkout.engine.import_image(version, content), image)
        os.utime(image, (age, age))
        assert checkout.json("test", "--image=dev.sif")["totals"]["passed"] == 1
        assert (checkout.root / "build/seen").read_text() == version


@pytest.mark.full
def test_it_runs_on_a_node_of_slurm(checkout):
    need(clusters.DAEMONS["slurmd"])
    with clusters.started() as cluster:
        assert checkout.output("--slurm", "printenv", "HOME", env=cluster.env) == "/.kernkit/home\n"
        marker, (verb, *command) = process_tree()
        with checkout.popen(verb, "--slurm", *command, env=cluster.env) as process:
            wait_until(lambda: len(marked(marker)) == 3)
            process.terminate()
            assert process.wait(60) != 0
        wait_until(lambda: not marked(marker) and not cluster.active_jobs())


def test_profile_and_fix_compile_inside(checkout):
    main = "int main() { return 0; }\n"
    content = tarball({"only/slow.h": slow_header("S").encode()}, USR_LINKS)
    env = {"KERNKIT_IMAGE": checkout.engine.import_image("slow", content)}
    assert not Path("/only").exists()
    source = checkout.write("a.cpp", "#include <slow.h>\n" + main)
    command = [need("clang++-19"), "-isystem", "/only", "a.cpp", "-o", "app"]
    checkout.kernkit("profile", "--", *command, env=env)
    checkout.kernkit("fix", "--apply", "--test", "./app", env=env)
    assert source.read_text() == main
