"""Kernels compute on the CPU what they would on a GPU, or are refused."""

import math
import signal
from statistics import NormalDist

import pytest

from support.hip_programs import cases, compiled, graph_run, marked_lines, plain_only, run_correct
from support.programs import kernkit, run

pytestmark = [pytest.mark.slow, pytest.mark.asan]


@pytest.fixture(scope="session")
def program(tmp_path_factory):
    return compiled(tmp_path_factory, "kernels")


@pytest.mark.parametrize("flags", [[], ["--no-check"]], ids=["checked", "fast"])
@pytest.mark.parametrize("case", sorted(set(cases("kernels")) - {"mathematics", "refused"}))
def test_kernel(program, case, flags):
    run_correct(program, case, flags=flags)


def test_printf_formats_as_c_does(program):
    assert run_correct(program, "printing") == [
        f"{number}| 3.14|text|k   |10000000000|-1|   7|%|1 2 3 4 5 6 7 8" for number in (-1, -2)
    ]


def bessel(order, x):
    """Computed from its integral, whereas the runtime sums a series."""
    angles = [math.pi * (i + 0.5) / 200 for i in range(200)]
    return math.fsum(math.exp(x * math.cos(t)) * math.cos(order * t) for t in angles) / 200


FUNCTIONS = vars(math) | {
    "T": float,
    "rsqrt": lambda x: x**-0.5,
    "cbrt": lambda x: x ** (1 / 3),
    "fma": lambda a, b, c: a * b + c,
    "fmax": max,
    "sinpi": lambda x: math.sin(math.pi * x),
    "cospi": lambda x: math.cos(math.pi * x),
    "erfinv": lambda y: NormalDist().inv_cdf((1 + y) / 2) / math.sqrt(2),
    "erfcinv": lambda y: -NormalDist().inv_cdf(y / 2) / math.sqrt(2),
    "erfcx": lambda x: math.exp(x * x) * math.erfc(x),
    "normcdf": NormalDist().cdf,
    "normcdfinv": NormalDist().inv_cdf,
    "cyl_bessel_i0": lambda x: bessel(0, x),
    "cyl_bessel_i1": lambda x: bessel(1, x),
}


@pytest.mark.parametrize("x", [2**-7, 0.375, 0.96875])
def test_math_functions_agree_with_python(program, x):
    rows = [line.split("\t") for line in run_correct(program, "mathematics", x)]
    assert len(rows) == 24
    for expression, double, single in rows:
        expected = eval(expression, FUNCTIONS | {"x": x})
        assert float(double) == pytest.approx(expected, rel=1e-12), expression
        assert float(single) == pytest.approx(expected, rel=3e-7), expression


@pytest.mark.parametrize(
    "what, phrases",
    [
        ("matrix", ["`multiply_matrices`", "matrix instruction `llvm.amdgcn.mfma.f32.4x4x1f32`"]),
        ("assembly", ["`assemble`", "inline assembly `v_mov_b32 $0, 1.0`"]),
        ("texture", ["`sample`", "texture function `__ockl_image_sample_2D`"]),
        ("call", ["`hipModuleLoad`", "does not implement"]),
    ],
)
def test_what_cannot_run_is_refused_by_name(program, what, phrases):
    result, report = graph_run(program, arguments=["refused", what], status=2)
    (finding,) = report["findings"]
    assert (finding["rule"], finding["line"]) == ("unsupported", marked_lines("kernels")[what])
    assert all(phrase in finding["message"] for phrase in phrases)
    assert "done" not in result.stdout
    alone = run(program, "refused", what, status=2)
    assert all(phrase.strip("`") in alone.stderr for phrase in phrases)


def test_a_host_function_that_would_deadlock_is_stopped(program):
    _, report = graph_run(program, arguments=["refused", "waiting"], status=2)
    assert "host function calls `hipDeviceSynchronize`" in report["findings"][0]["message"]


@pytest.mark.parametrize("flags", [[], ["--no-check"]], ids=["checked", "fast"])
def test_each_of_several_devices_has_its_own_variables(program, flags):
    run_correct(program, "each_device_has_its_own_variables", flags=["--devices=3", *flags])


@pytest.mark.parametrize(
    "what, flags, mark, phrase",
    [
        ("division", [], "division", "`divide` divided an integer by zero"),
        ("division", [], "division", "in thread (2, 0, 0)"),
        ("division", ["--no-check"], "division_launch", "`divide` divided an integer by zero"),
        ("pointer", [], "pointer", "`call` used a null pointer"),
        ("stack", [], None, "`recurse` ran out of stack"),
        ("grid", [], "grid", "`wait_for_grid` waits for the grid, which needs a cooperative"),
        ("absent", [], "grid", "`wait_for_grid` would hang"),
    ],
)
def test_a_crash_names_the_kernel_and_the_line(program, what, flags, mark, phrase):
    status = 128 + signal.SIGABRT
    _, report = graph_run(*flags, program, arguments=["refused", what], status=status)
    (finding,) = report["findings"]
    assert finding["rule"] == "aborted" and phrase in finding["message"]
    assert not mark or finding["line"] == marked_lines("kernels")[mark]


@plain_only
def test_a_crash_of_the_host_stays_what_it_was(program):
    _, report = graph_run(program, arguments=["refused", "host"], status=128 + signal.SIGSEGV)
    assert report["findings"] == []


def test_a_failed_assertion_aborts_and_names_the_thread(program):
    status = 128 + signal.SIGABRT
    result, report = graph_run(program, arguments=["refused", "assertion"], status=status)
    assert "assertion `threadIdx.x != 2 && out' failed" in result.stderr
    (finding,) = report["findings"]
    assert finding["line"] == marked_lines("kernels")["assertion"]
    assert "`insist` aborted in thread (2, 0, 0)" in finding["message"]


def test_the_default_gpu_has_wavefronts_of_64(program):
    assert run_correct(program, "wavefronts_shuffle_and_vote") == ["64"]
    result = kernkit("graph", "run", "--gpu", "gfx1030", program, status=2)
    assert "compiled for gfx90a" in " ".join(result.stderr.split())


@plain_only
def test_another_gpu_has_wavefronts_of_32(tmp_path_factory):
    program = compiled(tmp_path_factory, "kernels", "--gpu=gfx1030")
    assert run_correct(program, "wavefronts_shuffle_and_vote") == ["32"]
    run_correct(program, "blocks_share_memory_and_wait_at_barriers")
    run_correct(program, "divergent_lanes_come_together_again")
