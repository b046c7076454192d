// The portable string scan, eight bytes at a time, and the choice of a version.
#include "common/json_stream/scan.h"

#include "common/base/cpu.h"
#include "common/json_stream/word.h"

// Sets the top bit of the lowest byte that is below `limit`. Higher bytes may be set wrongly.
static uint64_t bytes_below(uint64_t word, uint8_t limit)
{
    return (word - word_repeat(limit)) & ~word & word_repeat(0x80);
}

const char *scan_portable(const char *text)
{
    for (;; text += sizeof(uint64_t)) {
        uint64_t word = word_load(text);
        // Flipping bit 1 puts the quote (0x22) right after the controls, and keeps those together.
        uint64_t stops =
            bytes_below(word ^ word_repeat(0x02), 0x21) | bytes_below(word ^ word_repeat('\\'), 1);
        if (stops)
            return text + word_first_flagged(stops);
    }
}

scan_function *scan_choose(void)
{
#ifdef __x86_64__
    if (cpu_has_avx2())
        return scan_avx2;
#endif
    return scan_portable;
}
