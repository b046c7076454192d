#include "common/base/suggest.h"

#include "common/base/buffer.h"
#include "common/base/heap.h"

enum {
    MAX_WORD_LENGTH = 63,
    MAX_SUGGESTIONS = 5,
};

// Insertions, deletions, replacements and swaps of neighbours.
static size_t edit_distance(str a, str b)
{
    size_t cost[MAX_WORD_LENGTH + 1][MAX_WORD_LENGTH + 1] = {{0}};
    for (size_t i = 0; i <= a.length; i++) {
        for (size_t j = 0; j <= b.length; j++) {
            if (!i || !j) {
                cost[i][j] = i + j;
                continue;
            }
            size_t best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
            best = MIN(best, cost[i - 1][j - 1] + (a.data[i - 1] != b.data[j - 1]));
            if (i > 1 && j > 1 && a.data[i - 1] == b.data[j - 2] && a.data[i - 2] == b.data[j - 1])
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[a.length][b.length];
}

void suggestion_offer(struct suggestion *suggestion, const char *candidate)
{
    str typed = str_take(suggestion->typed, MAX_WORD_LENGTH);
    str word = str_take(str_from(candidate), MAX_WORD_LENGTH);
    bool abbreviates = typed.length >= 3 && str_equal(str_take(word, typed.length), typed);
    size_t distance = abbreviates ? 1 : edit_distance(typed, word);
    if (distance <= MAX(word.length / 3, 1) &&
        (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}

const char *suggest_nearest(const char *typed, const string_list *names, struct arena *arena)
{
    heap nearest = {0};
    struct buffer text = {0};
    for (uint32_t i = 0; i < names->count; i++) {
        str name = str_take(str_from(names->items[i]), MAX_WORD_LENGTH);
        size_t distance = edit_distance(str_take(str_from(typed), MAX_WORD_LENGTH), name);
        if (distance <= MAX(name.length / 2, 1) || strstr(names->items[i], typed))
            heap_push(&nearest, (int64_t)distance, i);
    }
    for (size_t i = 0; i < MAX_SUGGESTIONS && nearest.count; i++)
        buffer_printf(&text, "%s%s", i ? ", " : "", names->items[heap_pop(&nearest).value]);
    VEC_FREE(&nearest);
    return buffer_finish(&text, arena);
}

const char *suggestion_hint(const struct suggestion *suggestion, struct arena *arena)
{
    if (!suggestion->best)
        return "";
    return arena_printf(arena, "; did you mean `%s`?", suggestion->best);
}
