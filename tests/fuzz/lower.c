// The reader and the rewriters of LLVM's IR, on any text. The second pass gets the output of
// the first, as if the optimiser changed nothing, or the input itself if the first rejects it.
#include "graph_run/lower/lower.h"
#include "common/base/hash.h"
#include "fuzz.h"

static void finish(str text, const struct lower_options *options)
{
    struct buffer out = {0};
    struct error error;
    if (lower_finish(text, options, &out, &error))
        CHECK(str_contains(buffer_str(&out), "\n@hiprt.module = "));
    else
        CHECK(str_contains(text, LOWER_SHARED) || text.length > 2048);
    buffer_free(&out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const exported[] = {
        "hiprt_pure_ocml_sin_f32", "hiprt_pure_ocml_sin_f64", "hiprt_lane_amdgcn_mbcnt_lo",
        "hiprt_wave_amdgcn_ds_bpermute", "hiprt_block_amdgcn_s_barrier"};
    str text = {size ? (const char *)data : "", size};
    struct map symbols = {0};
    for (size_t i = 0; i < COUNT_OF(exported); i++)
        map_put(&symbols, hash_key(str_from(exported[i])), 0);
    struct lower_options options = {.id = "module",
                                    .gpu = "gfx90a",
                                    .wave_size = 64,
                                    .is_relocatable = str_starts(text, "; rdc"),
                                    .runtime_symbols = &symbols,
                                    .attributes = ""};
    struct buffer out = {0};
    struct error error;
    if (lower_retarget(text, &options, &out, &error))
        text = buffer_str(&out);
    finish(text, &options);
    struct buffer host = {0};
    lower_host(text, &host);
    CHECK(host.length >= text.length);
    buffer_free(&host);
    buffer_free(&out);
    map_free(&symbols);
    return 0;
}
