"""Real compilers, and small sources for them."""

import os
import sysconfig

import pytest

from support.programs import need, write

# It needs no HIP headers, so it compiles in a moment with any clang.
BARE_HIP = """
template <int N> struct Count { static constexpr int value = Count<N - 1>::value + 1; };
template <> struct Count<0> { static constexpr int value = 0; };
template <class T> __attribute__((device, noinline)) T scale(T x) { return x * Count<20>::value; }
__attribute__((device)) int on_device(int x) { return scale(x); }
int on_host() { return Count<9>::value; }
"""

KERNEL = """
template <class T> __global__ void twice(T *values) { values[threadIdx.x] *= 2; }
void launch(float *values) { twice<<<1, 64>>>(values); }
"""

PLAIN = "template <class T> T same(T x) { return x; }\nint use() { return same(1); }\n"

BARE_FLAGS = ["-x", "hip", "-nogpulib", "-nogpuinc"]
TWO_ARCHS = ["--offload-arch=gfx90a", "--offload-arch=gfx908"]


def full(*values):
    """A case that repeats what another one proves."""
    return pytest.param(*values, marks=pytest.mark.full)


def clang(version):
    return need(f"clang++-{version}")


def hip_compiler(version):
    """The command that compiles HIP against the distribution's headers."""
    if version == "hipcc":
        return [need("hipcc")]
    bitcode = f"/usr/lib/{sysconfig.get_config_var('MULTIARCH')}/amdgcn/bitcode"
    # Outside this folder, device libraries suit only hipcc's own clang. Unlinked code needs none.
    libraries = (
        [f"--rocm-device-lib-path={bitcode}", "-mcode-object-version=4"]
        if os.path.isdir(bitcode)
        else ["-nogpulib", "-fgpu-rdc"]
    )
    old_headers = ["-D__AMDGCN_WAVEFRONT_SIZE=64"] if version >= 22 else []
    return [clang(version), "-x", "hip", "--rocm-path=/usr", *libraries, *old_headers]


def nvcc():
    return need("nvcc", optional=True)


def write_script(path, body):
    write(path, f"#!/bin/sh\n{body}\n").chmod(0o755)
    return os.path.abspath(path)


def write_hip_kernel(path):
    return write(path, "#include <hip/hip_runtime.h>\n" + KERNEL)
