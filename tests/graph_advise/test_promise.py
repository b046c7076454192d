"""The gain with the profiler off, and the code that gets it.

Each simulated program runs twice: with a profiler that takes host time for each event, and without.
"""

import pytest

from support import gpu
from support.gpu import advise, compare, kernels, loop, message, pick, save_pytorch
from support.programs import kernkit, rules

STEP = kernels(30)
FRAME = 0.5  # what the profiler takes for each Python function


def program(duration, frames, is_profiled, **options):
    def step(run, _):
        for name in STEP:
            for _ in range(frames * is_profiled):
                with run.range("<built-in function len>", "python_function"):
                    run.work(FRAME / 2)
                run.work(FRAME / 2)
            run.launch(name, duration, think=16 + is_profiled)

    return loop(step, 5, **options)


def true_period(run):
    return run.ops[-1].end - run.ops[-1 - len(STEP)].end


@pytest.mark.parametrize("frames", [20, 40])
def test_the_gain_is_against_the_period_without_the_profiler(frames):
    report = advise(program(5, frames, True))
    real, graphed = true_period(program(5, frames, False)), 5 * len(STEP)
    assert report["step"]["period_us"] > 1.5 * real
    low, likely, high = pick(report["unprofiled_period_us"], "low likely high")
    assert low <= real <= high and likely == pytest.approx(real, rel=0.15)
    assert report["speedup"]["low"] <= real / graphed <= report["speedup"]["high"]


def test_a_step_that_is_launch_bound_only_under_the_profiler_is_not():
    assert true_period(program(25, 40, False)) == 25 * len(STEP)
    report = advise(program(25, 40, True))
    assert report["step"]["idle_us"]["launch"] > report["step"]["period_us"] / 3
    assert pick(report, "verdict code") == ("gpu-bound", None)
    assert "without the profiler" in report["evidence"]


def test_a_gain_that_may_be_all_the_profilers_is_said_to_be_uncertain():
    assert "Time a step without it" in message(advise(program(10, 40, True)), "profiler-overhead")
    assert "profiler-overhead" not in rules(advise(program(5, 0, True)))


def test_the_frames_of_other_threads_do_not_delay_the_launches():
    run = program(5, 20, True)
    for one in run.ranges:
        one.thread = 9
    assert advise(run)["unprofiled_period_us"]["likely"] == 30 * 30


def test_compare_gives_the_gain_without_the_profiler_too():
    report = compare(program(5, 40, True), loop(lambda run, _: run.replay(STEP)))
    low, high = pick(report["unprofiled_speedup"], "low high")
    assert low <= 600 / 150 <= high < report["speedup"] == 8.2
    assert "times as fast (" in message(report, "profiler-overhead")


def test_a_graph_that_may_never_repay_its_cost_is_not_said_to_help():
    def step(run, _):
        for part in range(8):
            run.launches(kernels(3, f"part{part}_"), 1, think=1)
            run.sync()

    text = kernkit("graph", "advise", save_pytorch(loop(step, api="hip"))).stdout
    assert text.startswith("host-bound") and "blocking calls leave too little" in text
    assert "may never be reached" in text and "What to write" not in text


def test_the_report_leads_with_one_figure_and_then_the_code_at_the_call_site():
    def step(run, _):
        with run.range("train.py(12): update", "python_function"):
            run.launches(STEP)

    path = save_pytorch(loop(step))
    low, likely, high = pick(advise(path)["speedup"], "low likely high")
    text = kernkit("graph", "advise", path).stdout
    assert text.splitlines()[0].endswith(f"{likely:.1f} times as fast ({low:.1f} to {high:.1f})")
    code = text[text.index("What to write") : text.index("Where the step's time goes")]
    assert "inside update at train.py:12" in code and "y = update(static_x)" in code


@pytest.mark.parametrize(
    "save, api, names, framework, line",
    [
        (save_pytorch, "hip", STEP, "pytorch", "torch.cuda.graph(graph)"),
        (save_pytorch, "cuda", ["triton_poi_fused_add_0", *STEP], "torch.compile", "reduce-overh"),
        (gpu.save_nsight, "cuda", ["void at::native::f()", *STEP], "pytorch", "graph.replay()"),
        (gpu.save_nsight, "cuda", STEP, "cuda", "i++) cudaGraphLaunch(exec, stream)"),
        (gpu.save_rocpd, "hip", STEP, "hip", "i++) hipGraphLaunch(exec, stream)"),
        (gpu.save_rocpd, "hip", ["only"], "hip", "i += 20) hipGraphLaunch"),
    ],
)
def test_the_code_is_for_the_framework(save, api, names, framework, line):
    code = advise(save(loop(lambda run, _: run.launches(names), api=api)))["code"]
    assert code["framework"] == framework and line in code["diff"]


@pytest.mark.parametrize("names", [STEP, ["only"]])
def test_the_python_code_is_valid_whatever_the_function_is_called(names):
    def step(run, _):
        with run.range("t.py(1): <lambda>", "python_function"):
            run.launches(names)

    lines = advise(loop(step))["code"]["diff"].splitlines()
    source = "\n".join(line[1:] for line in lines if line[0] != "-")
    assert {"step", "replay"} <= set(compile(source, "advice", "exec").co_names)
