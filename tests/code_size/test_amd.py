"""What clang and hipcc make, against llvm-readelf and clang's own remarks."""

import re
from pathlib import Path

import pytest

from support.binaries import (
    AMD_KEYS,
    BARE_PRELUDE,
    OPS,
    amd_resources,
    by_symbol,
    compile_hip,
    gemms,
    hip_command,
    link,
    section_sizes,
    size,
    unbundle,
)
from support.compilers import full, hip_compiler
from support.programs import by_name, kernkit, names, rules, run, write

pytestmark = pytest.mark.slow

ARCHS = ["gfx90a", "gfx1030"]


def check_against_readelf(path):
    report = size(path)
    assert names(report["archs"]) == ARCHS
    for arch in report["archs"]:
        code_object = unbundle(path, arch["name"])
        expected = amd_resources(code_object)
        assert len(expected) == 6 and by_symbol(report, arch["name"], *AMD_KEYS) == expected
        assert arch["unpacked_bytes"] == code_object.stat().st_size
        assert arch["parts"]["code"]["unpacked_bytes"] == section_sizes(code_object)[".text"]
    assert report["totals"]["file_bytes"] == Path(path).stat().st_size
    assert report["totals"]["device_bytes"] == section_sizes(path)[".hip_fatbin"]
    return report


@pytest.mark.parametrize(
    "version, flags",
    [
        (19, []),
        (19, ["--offload-compress"]),
        (22, ["--offload-compress", "--no-offload-new-driver"]),
        full(22, []),
        full(15, []),
    ],
)
def test_sizes_and_resources_equal_llvm_readelfs(version, flags):
    report = check_against_readelf(compile_hip("a.o", OPS, *flags, archs=ARCHS, version=version))
    kernels = by_name(report["kernels"])
    assert kernels["reverse(float*)"]["shared_bytes"] == 4000
    assert kernels["lookup"]["stack_bytes"] >= 200
    totals = report["totals"]
    assert (totals["unpacked_bytes"] > totals["device_bytes"]) == bool(flags)
    summary = re.search("Device code .*", kernkit("size", "a.o").stdout)[0]
    assert summary.endswith(" unpacked") == bool(flags)


def test_hipcc_with_its_real_headers():
    write("a.hip", "#include <hip/hip_runtime.h>\n#define LANE threadIdx.x\n" + OPS)
    run(*hip_compiler("hipcc"), *[f"--offload-arch={arch}" for arch in ARCHS], "-c", "a.hip")
    check_against_readelf("a.o")


def test_a_code_object_and_a_bundle_are_read_by_themselves():
    whole = size(compile_hip("a.o", OPS, archs=ARCHS))
    alone = size(unbundle("a.o", "gfx1030"))
    assert names(alone["archs"]) == ["gfx1030"] and alone["totals"]["host_bytes"] == 0
    assert by_symbol(alone, "gfx1030", *AMD_KEYS) == by_symbol(whole, "gfx1030", *AMD_KEYS)
    assert size("bundle")["kernels"] == whole["kernels"]


def test_plain_and_compressed_bundles_share_one_section():
    objects = [
        compile_hip("a.o", gemms("float, 2"), "--offload-compress"),
        compile_hip("b.o", gemms("float, 3")),
        compile_hip("c.o", gemms("float, 5"), "--offload-compress"),
    ]
    expected = {}
    for path in objects:
        expected |= amd_resources(unbundle(path, "gfx90a"))
    assert by_symbol(size(link("lib.so", *objects)), "gfx90a", *AMD_KEYS) == expected


@pytest.mark.parametrize("arch", ["gfx90a", full("gfx906"), full("gfx1030"), full("gfx1100")])
def test_occupancy_and_spills_equal_the_compilers_remarks(arch):
    # clang counts on blocks of the largest size, of which only whole ones fit.
    small_blocks = "--gpu-max-threads-per-block=256"
    write("a.hip", BARE_PRELUDE + gemms("float, 4", "float, 70", "double, 260"))
    flags = [small_blocks, "-Rpass-analysis=kernel-resource-usage", "-o", "a.o"]
    remarks = run(*hip_command("a.hip", [arch]), *flags).stderr
    pattern = r"Name: (\S+).*?waves/SIMD\]: (\d+).*?SGPRs Spill: (\d+).*?VGPRs Spill: (\d+)"
    expected = {
        symbol: (int(waves), int(scalar) + int(vector))
        for symbol, waves, scalar, vector in re.findall(pattern, remarks, re.DOTALL)
    }
    report = size("a.o")
    assert len(set(expected.values())) > 1
    assert by_symbol(report, arch, "warps", "spills") == expected
    assert any(kernel["spills"] for kernel in report["kernels"])


def test_unlinked_bitcode_takes_room_and_is_said_to_hide_its_kernels():
    report = size(compile_hip("a.o", OPS, "-fgpu-rdc"))
    assert "unlisted-kernels" in rules(report) and report["kernels"] == []
    bitcode = [length for name, length in section_sizes("a.o").items() if "gfx90a" in name]
    assert [arch["parts"]["ptx"]["file_bytes"] for arch in report["archs"]] == bitcode
