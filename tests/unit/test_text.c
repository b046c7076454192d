#include "base/path.h"
#include "base/quantity.h"
#include "base/utf8.h"
#include "base/words.h"
#include "compile/trace_name.h"
#include "testing.h"

TEST(numbers_scale_without_floating_point)
{
    static const struct {
        const char *text;
        int64_t thousandths;
    } cases[] = {
        {"0", 0},        {"12", 12000}, {"-1.5", -1500},
        {"0.0005", 1},   {"0.0004", 0}, {"2E+3", 2000000},
        {"125e-3", 125}, {"1e-900", 0}, {"1695835535123456.789", 1695835535123456789},
    };
    int64_t value = 0;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_true(str_to_scaled(str_from(cases[i].text), 3, &value));
        assert_int_equal(value, cases[i].thousandths);
    }
    const char *const refused[] = {"", "x", "1x", "1e", "1e17", "9223372036854775.8075"};
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        assert_false(str_to_scaled(str_from(refused[i]), 3, &value));
}

TEST(paths_normalize_as_text)
{
    static const char *const cases[][2] = {
        {"/usr/lib/gcc/x/12/../../../../include/c++", "/usr/include/c++"},
        {"./inc//b.h", "inc/b.h"},
        {"a/../../b", "../b"},
        {"/../a", "/a"},
        {"a/..", "."},
        {"C:\\Kits\\um/..\\x.h", "C:/Kits/x.h"},
        {"/odd\\name/x.h", "/odd\\name/x.h"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(path_normalize(arena, str_from(cases[i][0])), cases[i][1]);
}

TEST(quantities_have_three_digits)
{
    assert_string_equal(quantity_duration(arena, 999400), "999 µs");
    assert_string_equal(quantity_duration(arena, 999600), "1.00 ms");
    assert_string_equal(quantity_duration(arena, 999600000), "1.00 s");
    assert_string_equal(quantity_duration(arena, INT64_C(12340000000)), "12.3 s");
    assert_string_equal(quantity_duration(arena, INT64_C(1800) * NS_PER_S), "30.0 min");
    assert_string_equal(quantity_duration(arena, INT64_C(9000) * NS_PER_S), "2.50 h");
    assert_string_equal(quantity_bytes(arena, INT64_C(4400000000)), "4.40 GB");
    assert_string_equal(quantity_of(arena, 1002003, "family"), "1,002,003 families");
    assert_string_equal(quantity_of(arena, 1, "pass"), "1 pass");
}

TEST(text_for_a_terminal_cannot_control_it)
{
    assert_string_equal(utf8_printable(arena, STR("a\x1b[2J\xC2\x9B\xFFÜ")),
                        "a\\x1b[2J\\x9b\xEF\xBF\xBDÜ");
    assert_int_equal(utf8_width(STR("Ü漢e\xCC\x81")), 4);
}

TEST(words_split_as_in_a_response_file)
{
    string_list words = {0};
    words_split(STR("\xEF\xBB\xBF-c \"a b\"\r\n'c\\d' e\\ f \"\" -DX=\\\"y\\\""), arena, &words);
    assert_string_equal(words_join(&words, arena), "-c 'a b' 'c\\d' 'e f' '' '-DX=\"y\"'");
    VEC_FREE(&words);
}

TEST(a_traces_name_gives_its_architecture)
{
    static const char *const cases[][3] = {
        {"o/m.hip-gfx90a.json.zst", "o/m.hip", "gfx90a"},
        {"m-hip-amdgcn-amd-amdhsa-gfx908:sramecc+:xnack-.json", "m", "gfx908:sramecc+:xnack-"},
        {"m-cuda-nvptx64-nvidia-cuda-sm_90a.json", "m", "sm_90a"},
        {"t/m-gfx9-4-generic.json", "t/m", "gfx9-4-generic"},
        {"t/m-gfx90a-434c53.json", "t/m", "gfx90a"},
        {"unit/gfx1100.json", "unit/", "gfx1100"},
        {"gemm_gfx90a.json", "gemm_gfx90a", ""},
        {"gemm-gfx90a.cpp.json", "gemm-gfx90a.cpp", ""},
        {"gfx90a/gemm.json", "gfx90a/gemm", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        str stem = trace_name_stem(str_from(cases[i][0]));
        assert_text(trace_name_take_arch(&stem), cases[i][2]);
        assert_text(stem, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_scale_without_floating_point),
        cmocka_unit_test(paths_normalize_as_text),
        cmocka_unit_test(quantities_have_three_digits),
        cmocka_unit_test(text_for_a_terminal_cannot_control_it),
        cmocka_unit_test(words_split_as_in_a_response_file),
        cmocka_unit_test(a_traces_name_gives_its_architecture),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
