// Fuzzes the readers of GPU profiles with arbitrary bytes.
#include "graph_checks.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *path = memory_file((str){size ? (const char *)data : "", size}).path;
    struct error error;
    struct recording *recording =
        recording_read(&(string_list){&path, 1, 1}, &(struct trace_options){.threads = 1}, &error);
    if (recording)
        check_recording(recording);
    recording_free(recording);
    return 0;
}
