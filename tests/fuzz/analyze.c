// Whatever a file holds, its figures add up, and every format of report can be made from it.
#include "build_time/import/analyze.h"

#include "profile_checks.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *path = memory_file((str){size ? (const char *)data : "", size}).path;
    struct error error;
    struct profile *profile = analyze_paths(
        &(string_list){&path, 1, 1}, &(struct analyze_options){.reading.threads = 1}, &error);
    if (profile) {
        check_sums(profile);
        check_reports(profile);
    }
    profile_free(profile);
    return 0;
}
