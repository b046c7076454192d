"""A container, a consent and a build folder made by kernkit 0.1.0 stay valid.

The formats are written out here as that release stored them. None may ever be edited.
"""

import ctypes
import shutil
import socket

import pytest

from support.engines import IMAGE, USER, give_to_user, on_engines
from support.programs import SHIM, run, write


class Hash128(ctypes.Structure):
    _fields_ = [("low", ctypes.c_uint64), ("high", ctypes.c_uint64)]


def digest(text):
    xxh3 = ctypes.CDLL("libxxhash.so.0").XXH3_128bits
    xxh3.argtypes, xxh3.restype = [ctypes.c_char_p, ctypes.c_size_t], Hash128
    return f"{xxh3(text.encode(), len(text.encode())).low >> 1:016x}"


def folder_id(path):
    inode, born = run("stat", "--format=%i %.9W", path).stdout.split()
    seconds, nanoseconds = born.split(".")
    return digest(f"{path} {inode} {seconds} {int(nanoseconds)}")[8:]


def store_consents(checkout, *permissions):
    for permission in permissions:
        text = f"{checkout.root}\nmay {permission}\n"
        write(checkout.outside / "state/kernkit/allowed" / digest(text), text)
    give_to_user(checkout.outside)


def make_state_folder(checkout, key):
    number = {"docker": 1, "podman": 2}[checkout.engine.name]
    daemon = f"{socket.gethostname()} {number} {checkout.env.get('DOCKER_HOST', '')}   "
    shared = checkout.outside / f"state/kernkit/workspaces/{key}-{digest(daemon)[8:]}/shared"
    (shared / "home").mkdir(parents=True)
    shutil.copy(SHIM, shared)
    give_to_user(checkout.outside)
    return shared


@on_engines("docker", "podman")
def test_a_container_is_reused(checkout):
    engine, root = checkout.engine, checkout.root
    checkout.write("it's|here/x", "")
    checkout.write(
        "kernkit.toml",
        '[workspace]\nmounts = ["it\'s|here:/data"]\n'
        'capabilities = ["SYS_PTRACE"]\ndevices = ["/dev/null"]\n',
    )
    store_consents(checkout, "have the capability SYS_PTRACE", "use the device /dev/null")
    checkout_id = digest(f"{USER.pw_uid} {root}")
    key = digest(f"{checkout_id} ")
    shared = make_state_folder(checkout, key)
    image_id = engine.client("image", "inspect", "--format={{.Id}}", IMAGE).stdout
    setup = (
        f"the image={IMAGE} ({image_id.removeprefix('sha256:')[:12]})|the network=none|"
        "the shared memory=8.59 GB|the mounts=/usr:/usr:ro /etc/alternatives:/etc/alternatives:ro "
        f"'{root}/it'\\''s/here:/data'|the devices=/dev/null|the privileges=SYS_PTRACE|"
        f"the project's folder={folder_id(root)}|kernkit's folder={folder_id(shared)}|"
        "the second path=none|the relay's version=1|"
    )
    labels = {"root": root, "checkout": checkout_id, "key": key, "setup": setup}
    old_id = engine.client(
        *["create", "--network=none", "--user=0:0", "--entrypoint=/.kernkit/kernkit-shim"],
        *[f"--label=kernkit.{name}={value}" for name, value in labels.items()],
        *[f"--volume={root}:{root}", f"--volume={shared}:/.kernkit", "--volume=/usr:/usr:ro"],
        *[IMAGE, "--serve", USER.pw_name, setup],
    ).stdout.strip()

    for _ in ["stopped", "running"]:
        assert checkout.kernkit("exec", "true").stderr == ""
    status = checkout.json("status")
    assert (status["id"], status["changes"]) == (old_id, [])
    assert checkout.json("status", "--shm=1G")["changes"] == [
        "the shared memory changed from 8.59 GB to 1.07 GB"
    ]


@on_engines("native")
def test_the_label_keeps_its_other_values(checkout):
    checkout.write("kernkit.toml", "[workspace]\nprivileged = true\n")
    write(checkout.outside / "machine/dev/nvidiactl", "")
    store_consents(checkout, "run privileged")
    env = {"KERNKIT_SYSROOT": str(checkout.outside / "machine")}
    for size, stored in {"64M": "67.1 MB", "512k": "524 kB", "1000MB": "1.00 GB"}.items():
        plan = checkout.kernkit("start", "--dry-run", "--image=x", "--shm", size, env=env).stdout
        assert (
            f"the network=the engine's own|the shared memory={stored}|the mounts=none|"
            "the devices=NVIDIA|the privileges=all|"
        ) in plan.replace("'\\''", "'")


@on_engines("native")
@pytest.mark.parametrize(
    "setting, permission",
    [
        ('mounts = ["/usr"]', "mount /usr"),
        ('mounts = ["/usr:ro"]', "mount /usr, read-only"),
        ("privileged = true", "run privileged"),
        ('capabilities = ["SYS_PTRACE"]', "have the capability SYS_PTRACE"),
        ('devices = ["/dev/null"]', "use the device /dev/null"),
        ('network = "host"', "join the network host"),
    ],
)
def test_a_consent_still_holds(checkout, setting, permission):
    checkout.write("kernkit.toml", f'[workspace]\nimage = "x"\n{setting}\n')
    assert "--allow" in checkout.kernkit("start", "--dry-run", status=2).stderr
    store_consents(checkout, permission)
    checkout.kernkit("start", "--dry-run")


@on_engines("native")
def test_a_build_folder_is_still_current_and_still_kernkits(checkout):
    checkout.write("CMakeLists.txt", "cmake_minimum_required(VERSION 3.19)\nproject(p NONE)\n")
    checkout.run("cmake", "-B", "build")
    checkout.write(
        "build/.kernkit-build",
        f"kernkit made this folder for {checkout.root}, and `kernkit clean` removes it.\n",
    )

    def configures(record):
        checkout.write("build/.kernkit-settings", record)
        plan = checkout.kernkit("build", "--dry-run", "--build-type=Debug", "--preset=dev")
        return "cmake -S" in plan.stdout

    assert not configures("this machine\nCMAKE_BUILD_TYPE=Debug\npreset dev\n")
    assert configures("this machine\nfailed\nCMAKE_BUILD_TYPE=Debug\npreset dev\n")
    assert checkout.json("clean")["removed"] == [str(checkout.root / "build")]
