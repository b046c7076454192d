"""What hipcc takes besides the flags of clang."""

from hip_programs import ENVIRONMENT, plain_only
from support import kernkit, need, write


@plain_only
def test_hipccs_variable_adds_flags():
    need("hipcc")
    write("a.hip", "int answer = ANSWER;\n")
    environment = ENVIRONMENT | {"HIPCC_COMPILE_FLAGS_APPEND": "-O1 -DANSWER=42"}
    assert "int answer = 42;" in kernkit("graph", "cc", "-E", "a.hip", env=environment).stdout


def test_code_objects_are_refused():
    need("hipcc")
    write("a.hip", "")
    assert "--genco asks for" in kernkit("graph", "cc", "--genco", "a.hip", status=2).stderr
