#include <stdlib.h>

#include "common/report/shorten.h"
#include "common/symbols/demangle.h"
#include "common/symbols/family.h"
#include "testing.h"

TEST(a_family_ends_at_the_first_template_arguments)
{
    static const char *const cases[][2] = {
        {"ck::static_for<0, 4, 1>::operator()<F>", "ck::static_for"},
        {"Q<'<'>", "Q"},
        {"std::operator<<<std::char_traits<char>>", "std::operator<<"},
        {"std::operator<<int, long>", "std::operator<"},
        {"std::operator<=><char>", "std::operator<=>"},
        {"A::operator()<int>", "A::operator()"},
        {"A::operator-><int>", "A::operator->"},
        {"my_operator<<int>>", "my_operator"},
        {"(anonymous namespace)::f<int>", "(anonymous namespace)::f"},
        {"(lambda at <stdin>:3:4)::operator()<int>", "(lambda at <stdin>:3:4)::operator()"},
        {"main()::(anonymous class)::operator()<int>", "main()::(anonymous class)::operator()"},
        {"ck::make(Number<3>)::(anonymous class)::operator()<int>", "ck::make"},
        {"A::f(int) const", "A::f"},
        {"plain", "plain"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_text(family_of_name(str_from(cases[i][0])), cases[i][1]);
}

TEST(a_symbols_family_has_no_return_type_or_parameters)
{
    static const char *const cases[][2] = {
        {"_ZN2ck6kernelIDF16_EEvPT_", "ck::kernel"},
        {"_ZNKSt6vectorIiSaIiEE4sizeEv", "std::vector"},
        {"_ZZ2fwIiET_S0_ENKUlS0_E_clIiEEDaS0_", "fw"},
        {"_ZN12_GLOBAL__N_11fIiEEvv", "(anonymous namespace)::f"},
        {"_ZStlsISt11char_traitsIcEERSt13basic_ostreamIcT_ES5_PKc", "std::operator<<"},
        {"_ZN1A1fESt6vectorIiSaIiEE.cold", "A::f"},
        {"?size@?$vector@H@std@@QEBA_KXZ", "std::vector"},
        {"f", "f"},
    };
    struct buffer scratch = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_text(family_of_symbol(str_from(cases[i][0]), &scratch), cases[i][1]);
    buffer_free(&scratch);
}

static const char *demangled(struct arena *arena, const char *symbol)
{
    char *name = demangle(symbol, strlen(symbol), DEMANGLE_WHOLE);
    const char *copy = name ? arena_copy(arena, str_from(name)) : "(refused)";
    free(name);
    return copy;
}

TEST(gpu_number_types_demangle)
{
    assert_string_equal(demangled(arena, "_Z1kIDF16_EvPT_"), "void k<_Float16>(_Float16*)");
    assert_string_equal(demangled(arena, "_Z1fDB8_PS_S0_"),
                        "f(_BitInt(8), _BitInt(8)*, _BitInt(8)*)");
}

TEST(a_symbol_that_would_exhaust_the_stack_or_memory_is_refused)
{
    struct buffer deep = {0}, doubling = {0};
    buffer_puts(&deep, "_Z1f");
    buffer_repeat(&deep, "P", 1000000);
    buffer_puts(&deep, "i");
    assert_string_equal(demangled(arena, buffer_finish(&deep, arena)), "(refused)");

    // Each parameter is a pair of the one before.
    buffer_puts(&doubling, "_Z1f1PIiiE");
    for (const char *previous = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXY"; *previous; previous++) {
        buffer_printf(&doubling, "S_IS%c_S%c_E", *previous, *previous);
        if (*previous == '0')
            assert_string_equal(demangled(arena, arena_copy(arena, buffer_str(&doubling))),
                                "f(P<int, int>, P<P<int, int>, P<int, int>>)");
    }
    assert_string_equal(demangled(arena, buffer_finish(&doubling, arena)), "(refused)");
}

TEST(long_names_keep_the_argument_that_differs)
{
    const char *names[2];
    for (int i = 0; i < 2; i++)
        names[i] =
            arena_printf(arena,
                         "ck::Gemm<ck::tensor_layout::RowMajor, ck::Tuple<ck::Embed<float, float>, "
                         "ck::Sequence<4, %d, 1>>, ck::element_wise::PassThrough>::Run",
                         64 << i);
    shorten_code(names, 2, 42, arena);
    assert_string_equal(names[0], "ck::Gemm<…Sequence<4, 64, 1>…>::Run");
    assert_string_equal(names[1], "ck::Gemm<…Sequence<4, 128, 1>…>::Run");
}

TEST(a_lone_name_loses_namespaces_and_then_its_last_arguments)
{
    const char *name =
        "ns::apply<ns::inner::Policy, (lambda at /long/path/to/file.hpp:3:4), ns::Tail<int>>";
    shorten_code(&name, 1, 48, arena);
    assert_string_equal(name, "ns::apply<Policy, (lambda at file.hpp:3:4), …>");
}

TEST(paths_keep_their_ends_and_are_tagged_only_if_those_are_alike)
{
    const char *paths[] = {"/opt/first/include/library/config.h",
                           "/opt/other/include/library/config.h",
                           "/opt/first/include/library/vector.h"};
    shorten_paths(paths, 3, 24, arena);
    assert_string_equal(paths[2], "…/library/vector.h");
    assert_string_not_equal(paths[0], paths[1]);
    assert_true(str_starts(str_from(paths[0]), "…/library/config.h #"));
}

TEST(a_path_with_a_variant_keeps_the_ends_of_both)
{
    struct path_label unit = {"/project/src/gemm.cpp [/project/build/debug/gemm.o]",
                              "/project/src/gemm.cpp", "/project/build/debug/gemm.o"};
    shorten_labels(&unit, 1, 32, arena);
    assert_string_equal(unit.text, "…/src/gemm.cpp […/debug/gemm.o]");
    assert_string_equal(unit.path, "…/src/gemm.cpp");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_family_ends_at_the_first_template_arguments),
        cmocka_unit_test(a_symbols_family_has_no_return_type_or_parameters),
        cmocka_unit_test(gpu_number_types_demangle),
        cmocka_unit_test(a_symbol_that_would_exhaust_the_stack_or_memory_is_refused),
        cmocka_unit_test(long_names_keep_the_argument_that_differs),
        cmocka_unit_test(a_lone_name_loses_namespaces_and_then_its_last_arguments),
        cmocka_unit_test(paths_keep_their_ends_and_are_tagged_only_if_those_are_alike),
        cmocka_unit_test(a_path_with_a_variant_keeps_the_ends_of_both),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
