// Runs a fuzzer's function on each seed in a folder, and on the same mutations of it every time.
#include "common/base/file.h"
#include "common/base/path.h"
#include "fuzz.h"

enum {
    MUTATIONS_OF_A_SEED = 300
};

static size_t random_below(uint64_t *state, size_t limit)
{
    *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (size_t)(*state >> 33) % limit;
}

// Replaces a few bytes with nothing, with a byte that means something, or with a piece of the seed.
static void mutate(str seed, uint64_t *state, struct buffer *out)
{
    static const char telling[] = "\"\\{}[],:.-e09 \n<>()u";
    size_t at = random_below(state, seed.length), kind = random_below(state, 8);
    out->length = 0;
    buffer_append(out, str_take(seed, at));
    if (kind == 0)
        return;
    if (kind <= 4)
        buffer_putc(out, telling[random_below(state, sizeof telling)]);
    else if (kind <= 6)
        buffer_append(out, str_take(str_drop(seed, random_below(state, seed.length)),
                                    random_below(state, 80)));
    buffer_append(out, str_drop(seed, at + random_below(state, 3)));
}

int main(int count, char **words)
{
    struct arena arena = {0};
    struct buffer mutant = {0};
    string_list names = {0};
    struct error error;
    uint64_t state = 1;
    CHECK(count == 2 && folder_list(words[1], &arena, &names, &error) && names.count > 0);
    VEC_EACH (name, &names) {
        str seed;
        CHECK(file_read(path_join(&arena, words[1], *name), &arena, &seed, &error) &&
              seed.length > 0);
        printf("%s\n", *name);
        LLVMFuzzerTestOneInput((const uint8_t *)seed.data, seed.length);
        for (int i = 0; i < MUTATIONS_OF_A_SEED; i++) {
            mutate(seed, &state, &mutant);
            LLVMFuzzerTestOneInput((const uint8_t *)mutant.data, mutant.length);
        }
    }
    VEC_FREE(&names);
    buffer_free(&mutant);
    arena_free(&arena);
    return 0;
}
