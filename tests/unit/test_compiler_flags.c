// The expected readings follow the manuals of clang, gcc and nvcc.
#include "common/base/argv.h"
#include "common/base/buffer.h"
#include "common/compiler/flags.h"
#include "testing.h"

// Each flag as "NAME(VALUE)". Appending them all must give the command line back.
static const char *read_flags(const char *line, struct arena *arena)
{
    string_list args = {0}, copy = {0};
    argv_split(str_from(line), arena, &args);
    struct flag_reader reader = {.args = &args};
    struct flag flag;
    struct buffer out = {0};
    while (flag_next(&reader, &flag)) {
        buffer_printf(&out, " %.*s(%s)", STR_ARG(flag.name), flag.lacks_value ? "?" : flag.value);
        flag_append(&flag, &args, &copy);
    }
    assert_string_equal(argv_join(&copy, arena), argv_join(&args, arena));
    VEC_FREE(&args);
    VEC_FREE(&copy);
    return buffer_finish(&out, arena) + 1;
}

static const char *last_value(const char *line, enum flag_kind kind, struct arena *arena)
{
    string_list args = {0};
    argv_split(str_from(line), arena, &args);
    struct flag flag = {.value = "none"};
    flag_find_last(&args, kind, &flag);
    VEC_FREE(&args);
    return flag.value;
}

TEST(a_value_may_be_joined_separate_or_after_an_equals_sign)
{
    static const char *const lines[] = {"-o a.o",       "-oa.o",        "-o=a.o",
                                        "--output=a.o", "--output a.o", "-o b --output-file a.o"};
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        assert_string_equal(last_value(lines[i], FLAG_OUTPUT, arena), "a.o");
    assert_string_equal(read_flags("-DA=1 -I =inc -I=inc -O2 -fx=y -Wall a.c - -I", arena),
                        "-D(A=1) -I(=inc) -I(=inc) -O(2) -fx(y) -Wall() (a.c) (-) -I(?)");
}

TEST(a_forwarded_value_is_not_read_as_an_option)
{
    assert_string_equal(
        read_flags("-Xclang -o -Xarch_gfx90a -c -Xptxas=-v a.cu -Xopenmp-target=t -E", arena),
        "-Xclang(-o) -Xarch_gfx90a(-c) -Xptxas(-v) (a.cu) -Xopenmp-target=t(-E)");
    assert_string_equal(read_flags("-c -- -o.c", arena), "-c() --() (-o.c)");
}

TEST(options_that_start_alike_are_told_apart)
{
    assert_string_equal(last_value("-openmp -objc -odir=x", FLAG_OUTPUT, arena), "none");
    assert_string_equal(last_value("-stdlib=libc++", FLAG_STANDARD, arena), "none");
    assert_string_equal(read_flags("-t 4 -t8 -t a.c -target x -include-pch p", arena),
                        "-t(4) -t(8) -t() (a.c) -target(x) -include-pch(p)");
    assert_string_equal(read_flags("-time t.csv -time a.c -time -c", arena),
                        "-time(t.csv) -time() (a.c) -time() -c()");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_value_may_be_joined_separate_or_after_an_equals_sign),
        cmocka_unit_test(a_forwarded_value_is_not_read_as_an_option),
        cmocka_unit_test(options_that_start_alike_are_told_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
