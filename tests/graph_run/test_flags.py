"""The flags, variables and response files that `graph cc` takes from hipcc."""

from pathlib import Path

import pytest

from support.hip_programs import ENVIRONMENT, plain_only
from support.programs import kernkit, need, write

pytestmark = pytest.mark.slow


@plain_only
def test_hipccs_variable_adds_flags():
    need("hipcc")
    write("a.hip", "int answer = ANSWER;\n")
    environment = ENVIRONMENT | {"HIPCC_COMPILE_FLAGS_APPEND": "-O1 -DANSWER=42"}
    assert "int answer = 42;" in kernkit("graph", "cc", "-E", "a.hip", env=environment).stdout


@plain_only
def test_hipccs_own_flags_and_its_variable_for_the_gpu_are_taken():
    need("hipcc")
    write("a.cuh", "int size = 1;\n")
    flags = ["-use-sharedlib", "--hipcc-func-supp", "--amdhsa-code-object-version=4"]
    environment = ENVIRONMENT | {"HCC_AMDGPU_TARGET": "gfx000,gfx1030"}
    kernkit("graph", "cc", "-c", *flags, "a.cuh", env=environment)
    assert b"gfx1030" in Path("a.o").read_bytes()


def test_code_objects_are_refused():
    need("hipcc")
    write("a.hip", "")
    assert "--genco asks for" in kernkit("graph", "cc", "--genco", "a.hip", status=2).stderr


def test_response_files_nest_16_deep():
    need("hipcc")
    write("a.c", "int answer = ANSWER;\n")
    for depth in range(16):
        write(f"{depth}.rsp", f"@{depth + 1}.rsp")
    write("16.rsp", "-E -D ANSWER=42 a.c")
    assert "int answer = 42;" in kernkit("graph", "cc", "@1.rsp").stdout
    assert "nested more than 16 deep" in kernkit("graph", "cc", "@0.rsp", status=2).stderr
