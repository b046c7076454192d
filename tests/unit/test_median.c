#include "testing.h"

#include "common/base/median.h"

static int ascending(const void *a, const void *b)
{
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

TEST(the_median_is_the_lower_middle_of_the_sorted_samples)
{
    sample_list samples = {0}, sorted = {0};
    uint64_t state = 1;
    assert_int_equal(median_take(&samples), 0);
    for (size_t round = 0; round < 2000; round++) {
        sorted.count = 0;
        for (size_t i = 0; i <= round % 67; i++) {
            state = state * 48271 % 2147483647;
            VEC_PUSH(&samples, (int64_t)(state % (round % 41 + 1)) - 9);
            VEC_PUSH(&sorted, *VEC_LAST(&samples));
        }
        VEC_SORT(&sorted, ascending);
        assert_int_equal(median_take(&samples), sorted.items[(sorted.count - 1) / 2]);
    }
    VEC_FREE(&samples);
    VEC_FREE(&sorted);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_median_is_the_lower_middle_of_the_sorted_samples),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
