#include <fcntl.h>
#include <unistd.h>

#include "cli/ck.h"
#include "cli/dispatch.h"
#include "common/formats/json.h"
#include "common/startup/termination.h"

// Otherwise the next file to be opened would take a closed one's place, and be handed to commands.
// Each is opened the wrong way round, so that using it still fails.
static void fill_standard_files(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

int main(int count, char **given)
{
    struct arena arena = {0};
    string_list words = {0};
    fill_standard_files();
    termination_prepare();
    json_setup();
    for (int i = 1; i < count; i++)
        VEC_PUSH(&words, given[i]);
    struct dispatch_options options = {.caller = CALLER_USUAL};
    if (count)
        options.defaults = ck_translate(given[0], &words, &arena);
    int status = dispatch(&words, &options);
    VEC_FREE(&words);
    arena_free(&arena);
    return termination_finish(status);
}
