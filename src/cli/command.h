// The command table, which drives parsing and help.
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/vec.h"

enum {
    EXIT_GATE = 1,  // a limit that the user set was passed
    EXIT_USAGE = 2, // wrong usage or unusable input
};

struct option {
    const char *name;  // after "--"
    char letter;       // after "-", or 0
    const char *value; // its name in help; null for a switch
    const char *help;
};

struct example {
    const char *line, *meaning;
};

struct arguments;

struct command {
    const char *name, *summary;
    const char *usage; // what follows the name; one form to a line
    const char *description;
    const struct example *examples;      // ends with a zeroed one
    const struct option *const *options; // groups, each ending with a zeroed one; ends with null
    bool takes_command;                  // what follows "--" is a command to run, or its arguments
    bool takes_bare_command;             // and so is all from the first word that is no option
    bool takes_compiler_flags;           // an option that is not its own is an operand

    // Returns the exit status, and sets `error` if there is something to say about it.
    int (*run)(const struct arguments *arguments, struct arena *arena, struct error *error);
};

extern const struct command command_analyze, command_profile, command_why, command_whatif,
    command_diff, command_merge, command_start, command_stop, command_status, command_shell,
    command_exec, command_configure, command_build, command_test, command_clean, command_logs,
    command_doctor, command_help;
extern const struct command command_docs, command_graph_advise, command_graph_compare,
    command_graph_run, command_graph_cc;

// Ends with null.
extern const struct command *const commands[];

// A name of two words, such as "graph run", puts a command in the group of its first.
bool command_is_in_group(const struct command *command, const char *group);
bool command_is_group(const char *word);

// The command that `words`, which is not empty, begins with, and the `length` of its name in words.
// Null, with a suggestion in the error, if there is none.
const struct command *command_find(const string_list *words, size_t *length, struct arena *arena,
                                   struct error *error);
