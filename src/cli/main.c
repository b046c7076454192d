// kernkit's entry point.
#include <fcntl.h>
#include <unistd.h>

#include "cli/ck.h"
#include "cli/dispatch.h"
#include "cli/slurm.h"
#include "cli/terminal.h"
#include "common/formats/json.h"
#include "common/startup/termination.h"

// If a standard stream is closed, the next file to be opened would get its descriptor, and child
// processes would inherit it. Each is opened in the wrong direction, so that using it still fails.
static void reserve_standard_fds(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

int main(int argc, char **argv)
{
    reserve_standard_fds();
    termination_prepare();
    json_setup();

    struct arena arena = {0};
    string_list args = {0};
    for (int i = 1; i < argc; i++)
        VEC_PUSH(&args, argv[i]);
    struct dispatch_options options = {0};
    struct error error;
    bool ok = true;
    if (argc > 1 && strcmp(argv[1], SLURM_NODE_OPTION) == 0)
        ok = slurm_enter_node(&args, &options, &error);
    else if (argc > 0)
        options.defaults = ck_translate(argv[0], &args, &arena);
    int status = EXIT_USAGE;
    if (ok)
        status = dispatch(&args, &options);
    else
        terminal_message("error: %s", error.message);
    VEC_FREE(&args);
    arena_free(&arena);
    return termination_finish(status);
}
