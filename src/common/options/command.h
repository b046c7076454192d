// What a table of commands says of each. Parsing, help, the man page, the shells' completions and
// the tools for assistants are all made from it.
#pragma once

#include "common/base/arena.h"
#include "common/base/error.h"
#include "common/base/vec.h"

enum {
    EXIT_GATE = 1,  // a limit that the user set was passed
    EXIT_USAGE = 2, // wrong usage or unusable input
};

enum option_trait {
    OPTION_NUMBER = 1 << 0,
    OPTION_PATH = 1 << 1,     // a file or a folder
    OPTION_FOLDER = 1 << 2,   // only a folder
    OPTION_PROGRAM = 1 << 3,  // a path that may be run, and so must not be looked for on PATH
    OPTION_FLAGS = 1 << 4,    // a compiler's
    OPTION_REPEATS = 1 << 5,  // may be given more than once
    OPTION_REQUIRED = 1 << 6, // the command does nothing without it
    OPTION_LAST = 1 << 7,     // the operands that follow "--"
    OPTION_WRITES = 1 << 8,   // may replace a file of the user's
    OPTION_TRUSTED = 1 << 9,  // can run a program that is not the project's
    OPTION_PLAIN = 1 << 10,   // goes to make or a shell, where a sign could run a program
    OPTION_PERSONAL = 1 << 11 // not for an assistant to give
};

// An option, or a command's operand. The members are in the order that reads best in a table.
// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding)
struct command_option {
    const char *name;  // after "--"; an operand's is its name in JSON
    char letter;       // after "-", or 0
    const char *value; // its name in help; null for a switch
    const char *help;
    unsigned traits;
    const char *choices; // all the values that it takes, with "|" between; or null
};

struct example {
    const char *line, *meaning;
};

enum effect {
    EFFECT_PERSONAL, // it serves only a person at a terminal, or another tool
    EFFECT_READS,    // it changes nothing, unless an option says so
    EFFECT_RUNS,     // it runs the project's own code or tools
    EFFECT_REMOVES,  // it deletes or replaces something
    EFFECT_ANYTHING, // it runs whatever it is given
};

struct arguments;
struct context; // defined by the program that owns the table

struct command {
    const char *name, *summary;
    const char *usage; // what follows the name; one form to a line
    const char *description;
    const struct example *examples; // ends with a zeroed one
    const struct command_option *const
        *options;                          // groups, each ending with a zeroed one; ends with null
    const struct command_option *operands; // in their order, ending with a zeroed one; or null
    bool takes_command;        // what follows "--" is a command to run, or its arguments
    bool takes_bare_command;   // and so is all from the first word that is no option
    bool takes_compiler_flags; // an option that is not its own is an operand

    const char *schema; // of its JSON: "NAME" for NAME.json, or "NAME#PART" for one of its $defs
    enum effect effect;
    const char *writing; // if assistants also get it with the options that write: what that does
    bool keeps_input;    // it is quicker in the process that ran the last such command

    // Returns the exit status, and sets `error` if there is something to say about it.
    int (*run)(struct context *context, const struct arguments *arguments, struct error *error);
};

// Options that many commands take, and that a page on all of them lists once.
struct option_group {
    const char *name;
    const struct command_option *options;
};

// What a page on all the commands says besides. Each line of `text` is a paragraph, or else a term,
// a tab and its meaning.
struct help_topic {
    const char *title, *text;
};

struct program {
    const char *summary;
    const struct command *const *commands; // ends with null
    const struct option_group *groups;     // these end with a zeroed one
    const struct help_topic *topics;
};

#define COMMANDS_EACH(command, program)                                                            \
    for (const struct command *const *at_##command = (program)->commands, *command;                \
         ((command) = *at_##command); at_##command++)

// Of a list that ends with a zeroed one, or is null.
#define OPTIONS_EACH(item, list)                                                                   \
    for (const struct command_option *item = (list); (item) && (item)->name; (item)++)

typedef VEC(const struct command_option *) option_list;

// Those of all its groups, in the arena.
option_list command_options(const struct command *command, struct arena *arena);

// A name of two words, such as "graph run", puts a command in the group of its first.
bool command_is_in_group(const struct command *command, const char *group);
bool command_is_group(const struct program *program, const char *word);

// The command that `words`, which is not empty, begins with, and the `length` of its name in words.
// Null, with a suggestion in the error, if there is none.
const struct command *command_find(const struct program *program, const string_list *words,
                                   size_t *length, struct arena *arena, struct error *error);

// Its name for a group of options, or null if that is not one of the program's.
const char *program_group_name(const struct program *program, const struct command_option *options);

// Whether a value is one of the option's choices, or it has none.
bool option_allows(const struct command_option *option, str value);
