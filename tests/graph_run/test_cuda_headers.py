"""kernkit's CUDA headers say what those of NVIDIA's toolkit do."""

import json
import re
import shutil
from pathlib import Path

import pytest

from support.hip_programs import plain_only, source_of
from support.programs import BUILD, kernkit, need, run

pytestmark = [pytest.mark.slow, plain_only]

OWN = BUILD / "hiprt/client/cuda"

# Fields of cudaDeviceProp that CUDA 13 removed.
OF_CUDA_12 = "clockRate memoryClockRate computeMode deviceOverlap kernelExecTimeoutEnabled".split()


class Header:
    """What the runtime API's headers in a folder declare for C."""

    def __init__(self, folder):
        self.constants, self.structs, self.calls, self.symbols = {}, {}, {}, set()
        command = [need("clang-19"), "-I", folder, "-include", "cuda_runtime_api.h"]
        command += ["-x", "c", folder / "cuda_profiler_api.h"]
        tree = json.loads(run(*command, "-fsyntax-only", "-Xclang", "-ast-dump=json").stdout)
        for node in tree["inner"]:
            self.add(node, node.get("name", ""), node.get("inner", []))
        for name, value in re.findall(r"#define (cuda\w+) (.*)", run(*command, "-E", "-dM").stdout):
            number = re.search(r"-?\b(0x[0-9a-f]+|\d+)(?=\)*$)", value)
            self.constants[name] = int(number[0], 0) if number else value

    def add(self, node, name, children):
        if node["kind"] == "EnumDecl" and name.startswith("cuda"):
            value = -1
            for child in children:
                if child["kind"] == "EnumConstantDecl":
                    explicit = re.search(r'"value": "(-?\d+)"', json.dumps(child))
                    value = int(explicit[1]) if explicit else value + 1
                    self.constants[child["name"]] = (name, value)
        elif node["kind"] == "RecordDecl" and name.startswith("cuda") and children:
            self.structs[name] = [
                (child["name"], child["type"]["qualType"].removeprefix("enum "))
                for child in children
                if child["kind"] == "FieldDecl" and "name" in child
            ]
        elif node["kind"] == "FunctionDecl" and name.startswith("cuda"):
            self.calls[name] = node["type"]["qualType"]
            self.symbols.add(node["mangledName"])


@pytest.fixture(scope="module")
def toolkit():
    nvcc = shutil.which(need("nvcc", optional=True))
    if "release 13." not in run(nvcc, "--version").stdout:
        pytest.skip("the headers follow CUDA 13")
    plan = run(nvcc, "--dryrun", "-c", "empty.cu").stderr
    return Path(re.search(r'INCLUDES="-I([^"]*)"', plan)[1])


def test_each_constant_field_and_call_is_nvidias(toolkit):
    own, real = Header(OWN), Header(toolkit)
    assert len(own.constants) > 250 and len(own.structs) > 15 and len(own.calls) > 150
    assert own.constants == {name: real.constants.get(name) for name in own.constants}
    assert own.calls == {name: real.calls.get(name) for name in own.calls}
    properties = dict(set(own.structs.pop("cudaDeviceProp")) - set(real.structs["cudaDeviceProp"]))
    assert sorted(properties) == sorted(OF_CUDA_12)
    value = "cudaLaunchAttributeValue"
    assert set(own.structs.pop(value)) <= set(real.structs[value])
    # The order matters to a program that initializes a struct with braces.
    for name, fields in own.structs.items():
        assert fields == real.structs[name][: len(fields)]


def test_the_runtime_defines_each_call():
    listing = run("nm", "-D", "--defined-only", BUILD / "hiprt/libkernkit-hip.so").stdout
    symbols = Header(OWN).symbols
    assert symbols and symbols - set(listing.split()) == set()


def test_16_bit_floats_round_as_nvidias_do(toolkit):
    need("hipcc")
    source = source_of("half_table")
    run(need("g++"), "-O1", "-w", "-I", toolkit, source, "-o", "real")
    kernkit("graph", "cc", source, "-o", "own")
    assert run("./own").stdout == run("./real").stdout != ""
