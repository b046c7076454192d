#include "build_time/model/trace_name.h"
#include "common/base/argv.h"
#include "common/base/escape.h"
#include "common/base/path.h"
#include "common/base/quantity.h"
#include "common/base/utf8.h"
#include "common/formats/toml.h"
#include "common/report/width.h"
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

TEST(a_cut_falls_between_characters)
{
    const char *const starts[] = {"", "a", "a", "a", "a€", "a€", "a€é", "a€é"};
    const char *const ends[] = {"", "", "é", "é", "é", "€é", "a€é", "a€é"};
    for (size_t size = 0; size < COUNT_OF(starts); size++) {
        assert_true(str_is(utf8_take(STR("a€é"), size), starts[size]));
        assert_true(str_is(utf8_take_last(STR("a€é"), size), ends[size]));
    }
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

TEST(a_backslash_in_a_unix_name_stays_on_the_way_to_it)
{
    assert_string_equal(path_relative(arena, "/p/a\\b", "/p/docs"), "../a\\b");
}

TEST(only_digits_continue_a_numeric_escape)
{
    struct buffer out = {0};
    escape_decode(STR("\\x4A\\x9\x11\\101"), &out);
    assert_string_equal(buffer_finish(&out, arena), "J\t\x11\101");
}

// Null if the text is accepted.
static const char *toml_fault(struct arena *arena, const char *before, size_t dots,
                              const char *after)
{
    struct buffer text = {0};
    char fault[200];
    buffer_puts(&text, before);
    buffer_repeat(&text, "a.", dots);
    buffer_puts(&text, after);
    json_t *document = toml_parse(text.data, text.length, NULL, fault, sizeof fault);
    const char *result = document ? NULL : arena_copy(arena, str_from(fault));
    json_decref(document);
    buffer_free(&text);
    return result;
}

TEST(a_toml_key_that_would_exhaust_the_stack_is_refused)
{
    static const char *const keys[][2] = {
        {"[", "a]"}, {"x = {", "a = 1}"}, {"x = ''''a''''\n'#'.", "a = 1"}, {"\"\\\\\".", "a = 1"}};
    static const char *const texts[][2] = {
        {"# ", ""}, {"x = \"\\\"", "\""}, {"x = '''\n'", "'''"}, {"x = ['', '", "']"}};
    assert_null(toml_fault(arena, "", 15, "a = 1.5"));
    assert_string_equal(toml_fault(arena, "\n", 16, "a = 1"), "2:32: a key has more than 16 parts");
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        assert_non_null(strstr(toml_fault(arena, keys[i][0], 200000, keys[i][1]), "16 parts"));
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_null(toml_fault(arena, texts[i][0], 100, texts[i][1]));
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
    assert_string_equal(quantity_count(arena, -1002003), "-1,002,003");
}

TEST(text_for_a_terminal_cannot_control_it)
{
    assert_string_equal(utf8_printable(arena, STR("a\x1b[2J\xC2\x9B\xFFÜ")),
                        "a\\x1b[2J\\x9b\xEF\xBF\xBDÜ");
    assert_int_equal(width_of(STR("Ü漢e\xCC\x81")), 4);
    assert_int_equal(width_of(STR("⚡ที่")), 3); // a wide emoji; a Thai letter with two marks
}

TEST(words_split_as_in_a_response_file)
{
    string_list words = {0};
    argv_split_file(STR("\xEF\xBB\xBF-c \"a b\"\r\n'c\\d' e\\ f \"\" -DX=\\\"y\\\""), arena,
                    &words);
    assert_string_equal(argv_join(&words, arena), "-c 'a b' 'c\\d' 'e f' '' '-DX=\"y\"'");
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
        cmocka_unit_test(a_cut_falls_between_characters),
        cmocka_unit_test(paths_normalize_as_text),
        cmocka_unit_test(a_backslash_in_a_unix_name_stays_on_the_way_to_it),
        cmocka_unit_test(only_digits_continue_a_numeric_escape),
        cmocka_unit_test(a_toml_key_that_would_exhaust_the_stack_is_refused),
        cmocka_unit_test(quantities_have_three_digits),
        cmocka_unit_test(text_for_a_terminal_cannot_control_it),
        cmocka_unit_test(words_split_as_in_a_response_file),
        cmocka_unit_test(a_traces_name_gives_its_architecture),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
