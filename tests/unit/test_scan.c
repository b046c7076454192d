#include <stdlib.h>

#include "common/base/cpu.h"
#include "common/base/hash.h"
#include "common/json_stream/scan.h"
#include "common/json_stream/word.h"
#include "testing.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    LENGTH = 200
};

static bool stops(int byte)
{
    return byte == '"' || byte == '\\' || byte < 0x20;
}

// Every byte value at every distance, among neighbours that differ from a stop by one bit.
static void check_every_byte_everywhere(scan_function *scan)
{
    static const char fillers[] = {'a', ' ', '!', '#', ']', (char)0xA2, (char)0xDC, (char)0x80};
    char text[LENGTH + 1 + SCAN_PADDING];
    for (size_t filler = 0; filler < sizeof fillers; filler++) {
        memset(text, fillers[filler], sizeof text);
        text[LENGTH] = '\0';
        for (size_t at = 0; at < LENGTH; at++) {
            for (int byte = 0; byte < 256; byte++) {
                text[at] = (char)byte;
                assert_int_equal(scan(text) - text, stops(byte) ? at : LENGTH);
            }
            text[at] = fillers[filler];
        }
    }
}

TEST(the_portable_scan_finds_the_first_stop)
{
    check_every_byte_everywhere(scan_portable);
}

TEST(the_vector_scan_finds_the_first_stop)
{
    if (!cpu_has_avx2())
        skip();
    assert_true(scan_choose() != scan_portable);
    check_every_byte_everywhere(scan_choose());
}

TEST(hashes_are_xxh3_whichever_vectors_compute_them)
{
    char text[3000];
    for (size_t i = 0; i < sizeof text; i++)
        text[i] = (char)(i * 7 + i / 256);
    for (size_t length = 0; length < sizeof text; length += 37) {
        XXH128_hash_t expected = XXH3_128bits(text, length);
        struct hash128 hash = hash_text((str){text, length});
        assert_true(hash.low == expected.low64 && hash.high == expected.high64);
    }
}

TEST(digits_are_read_as_strtoul_reads_them)
{
    for (size_t count = 0; count <= 8; count++) {
        for (const char *end = ",}/:.e\xFF"; *end; end++) {
            char *text = arena_printf(arena, "%.*s%c12345678", (int)count, "90817263", *end);
            uint64_t value = 1;
            assert_int_equal(word_digits(word_load(text), &value), count);
            assert_int_equal(value, strtoul(text, NULL, 10));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_portable_scan_finds_the_first_stop),
        cmocka_unit_test(the_vector_scan_finds_the_first_stop),
        cmocka_unit_test(hashes_are_xxh3_whichever_vectors_compute_them),
        cmocka_unit_test(digits_are_read_as_strtoul_reads_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
