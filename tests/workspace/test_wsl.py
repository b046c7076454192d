"""WSL 2, where a GPU of any vendor is behind /dev/dxg. The machine is made of stand-in files."""

import shutil
from pathlib import Path

import pytest

from support.engines import on_engines, tarball
from support.programs import SHIM, need, run

ROCMINFO = """#!/bin/sh
test "$HSA_ENABLE_DXG_DETECTION" = 1 || exit 1
cat <<END
  Name:                    AMD Ryzen 9 7950X 16-Core Processor
  Name:                    gfx1100
  Marketing Name:          AMD Radeon RX 7900 XTX
      Name:                    amdgcn-amd-amdhsa--gfx1100
      Name:                    amdgcn-amd-amdhsa--gfx11-generic
END
"""


def make_wsl(checkout):
    checkout.write("../machine/usr/lib/wsl/lib/libdxcore.so", "dxcore\n")
    (checkout.outside / "machine/dev").mkdir()
    (checkout.outside / "machine/dev/dxg").symlink_to("/dev/null")
    return {"KERNKIT_SYSROOT": str(checkout.outside / "machine")}


@on_engines("native")
def test_the_vendor_is_told_by_its_software(checkout):
    env = make_wsl(checkout)

    def plan(engine):
        return checkout.output("--dry-run", "--image=x", f"--engine={engine}", "true", env=env)

    assert "--gpus" not in plan("docker") and "dxg" not in plan("docker") + plan("apptainer")
    checkout.write("../machine/opt/rocm/bin/rocminfo", ROCMINFO, 0o755)
    checkout.write("../machine/opt/rocm/lib/libhsa-runtime64.so.1", "")
    assert checkout.json("status", env=env)["archs"] == ["gfx1100"]
    assert "target=/opt/rocm/lib/libhsa-runtime64.so.1" in plan("docker")
    checkout.write("../machine/usr/lib/wsl/lib/nvidia-smi", "#!/bin/sh\necho 8.9\n", 0o755)
    assert checkout.json("status", env=env)["archs"] == ["sm_89"]
    assert "--gpus all" in plan("docker")
    assert all(part in plan("apptainer") for part in ["--nv", "=/dev/dxg", "target=/usr/lib/wsl,"])


# Apptainer passes a device only at its own path, so it cannot take the stand-in.
@on_engines("docker", full=["podman"])
def test_an_amd_gpu_is_passed_with_its_libraries(checkout):
    if "INTERP" in run("readelf", "-l", SHIM).stdout:
        pytest.skip("under the sanitizers the shim is not static")
    content = tarball({"bin/sh": Path(shutil.which(need("busybox"))).read_bytes()})
    image = checkout.engine.import_image("localhost/kernkit-test:wsl", content)
    env = make_wsl(checkout) | {"KERNKIT_IMAGE": image, "KERNKIT_MOUNTS": None}
    checkout.write("../machine/opt/rocm/bin/rocminfo", ROCMINFO, 0o755)
    checkout.write("../machine/opt/rocm/lib/librocdxg.so", "rocdxg\n")
    script = "test -c /dev/dxg && cat /usr/lib/lib*.so && echo $HSA_ENABLE_DXG_DETECTION"
    assert checkout.output("sh", "-c", script, env=env) == "dxcore\nrocdxg\n1\n"
    checks = checkout.json("doctor", env=env, status=1)["checks"]
    statuses = {check["name"]: check["status"] for check in checks}
    assert statuses["WSL"] == "ok" and "GPU access" not in statuses
