"""Hand-made traces whose figures can be worked out on paper."""

from support.programs import analyze, by_name, compact, names, span, write, write_trace


def instantiate(start, duration, name):
    return span("InstantiateFunction", start, duration, name)


def cost(row):
    return row["count"], row["total_us"], row["self_us"]


def phases(report):
    return {phase["name"]: phase["total_us"] for phase in report["phases"]}


def test_recursion_counts_once_in_the_total():
    write_trace(
        "a.json",
        instantiate(10, 100, "f<3>"),
        instantiate(20, 70, "g<1>"),
        instantiate(30, 40, "f<2>"),
        instantiate(40, 10, "f<3>"),
        instantiate(200, 5, "f<1>"),
    )
    report = analyze("a.json")
    families, templates = by_name(report["families"]), by_name(report["templates"])
    assert cost(families["f"]) == (4, 105, 75)
    assert cost(families["g"]) == (1, 70, 30)
    assert cost(templates["f<3>"]) == (2, 100, 40)
    assert report["totals"]["instantiations"] == 5
    assert report["totals"]["instantiation_us"] == 105
    assert report["totals"]["mean_instantiation_us"] == 21
    assert report["totals"]["median_family_count"] == 2.5


def test_an_instantiation_knows_the_passes_that_repeat_it():
    write_trace("a.json", instantiate(10, 30, "f<1>"))
    write_trace("a-gfx90a.json", instantiate(10, 60, "f<1>"))
    write_trace("b.json", instantiate(10, 30, "f<1>"), source="b.cpp")
    report = analyze(".")
    [row] = report["templates"]
    assert (row["passes"], row["total_us"], row["device_us"]) == (3, 120, 60)
    assert row["longest"] == {"total_us": 60, "unit": "a.cpp", "arch": "gfx90a"}
    assert report["totals"]["repeated_instantiation_us"] == 80


def test_phases_give_each_moment_to_one_of_them():
    write_trace(
        "a.json",
        span("Source", 10, 100, "a.h"),
        instantiate(50, 20, "f<1>"),
        span("CodeGen Function", 200, 50, "g"),
        instantiate(210, 15, "f<2>"),
        span("Optimizer", 510, 300),
        span("CodeGenPasses", 850, 149),
    )
    assert phases(analyze("a.json")) == {
        "templates": 35,
        "headers": 80,
        "ir": 35,
        "parse": 350,
        "optimize": 350,
        "codegen": 149,
        "other": 1,
    }


def test_headers_have_self_time_and_their_most_common_chains():
    for unit in "abc":
        outer = "inc/../top.h" if unit != "c" else "other.h"
        write_trace(
            f"{unit}.json",
            span("Source", 10, 100, outer),
            span("Source", 20, 50, "./mid.h"),
            span("Source", 30, 10, "leaf.h"),
            source=f"{unit}.cpp",
        )
    headers = by_name(analyze(".")["headers"])
    assert cost(headers["top.h"]) == (2, 200, 100)
    assert cost(headers["mid.h"]) == (3, 150, 120)
    assert headers["top.h"]["chains"] == [{"via": [], "count": 2, "total_us": 200}]
    assert headers["leaf.h"]["chains"] == [
        {"via": ["top.h", "mid.h"], "count": 2, "total_us": 20},
        {"via": ["other.h", "mid.h"], "count": 1, "total_us": 10},
    ]


def test_a_function_is_charged_for_the_optimizer_as_well_as_code_generation():
    kernel, callee = "_Z6kernelIDF16_EvPT_", "_Z6kernelIfEvPT_"
    write_trace(
        "a.json",
        span("NewFrontEndEvent", 10, 5, "looks_like_a_function"),
        span("Optimizer", 510, 300),
        span("GlobalOptPass", 512, 6, "[module]"),
        span("DevirtSCCRepeatedPass", 520, 200, f"({kernel})"),
        span("InlinerPass", 525, 40, f"({kernel})"),
        span("LoopAnalysis", 530, 10, callee),
        span("PassManager<Function>", 600, 100, kernel),
        span("LICMPass", 610, 30, f"loop %<unnamed loop> in function {kernel}"),
        span("CodeGenPasses", 850, 149),
        span("OptFunction", 860, 70, kernel),
        span("RunPass", 870, 50, "Greedy Register Allocator"),
    )
    report = analyze("a.json")
    assert names(report["functions"]) == [
        "void kernel<_Float16>(_Float16*)",
        "void kernel<float>(float*)",
    ]
    first = report["functions"][0]
    assert (first["optimize_us"], first["codegen_us"], *cost(first)) == (190, 70, 1, 270, 260)
    [family] = report["function_families"]
    assert (family["name"], family["count"], family["self_us"]) == ("kernel", 2, 270)
    assert {row["name"]: row["self_us"] for row in report["llvm_passes"]} == {
        "Greedy Register Allocator": 50,
        "InlinerPass": 30,
        "LICMPass": 30,
        "LoopAnalysis": 10,
        "GlobalOptPass": 6,
    }


def test_the_legacy_optimizer_is_distinguished_from_code_generation():
    write_trace(
        "a.json",
        span("PerModulePasses", 510, 200),
        span("OptFunction", 520, 30, "f"),
        span("CodeGenPasses", 850, 149),
        span("OptFunction", 860, 70, "f"),
    )
    [row] = analyze("a.json")["functions"]
    assert (row["name"], row["optimize_us"], row["codegen_us"]) == ("f", 30, 70)


def test_summary_rows_are_not_spans():
    events = [
        instantiate(10, 30, "f<1>"),
        span("Frontend", 0, 90),
        span("ExecuteCompiler", 0, 100),
        span("Total InstantiateFunction", 0, 75, tid=2),
        span("Total Frontend", 0, 90, tid=3),
    ]
    report = analyze(write("a.json", compact({"traceEvents": events})))
    assert (report["totals"]["events"], report["totals"]["frontend_us"]) == (3, 90)
    assert report["missing"]["instantiation_us"] == 45
    assert [finding["rule"] for finding in report["findings"]] == ["under-granularity"]


def test_spans_that_overlap_by_rounding_share_no_time():
    write_trace("a.json", instantiate(10, 11, "f<1>"), instantiate(20, 10, "g<1>"))
    assert analyze("a.json")["totals"]["instantiation_us"] == 20
