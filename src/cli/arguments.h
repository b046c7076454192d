// One command's arguments, parsed by its entry in the table. Options may come anywhere before "--".
#pragma once

#include "cli/command.h"

struct given_option {
    const struct option *option;
    const char *value; // "" for a switch
};

struct arguments {
    VEC(struct given_option) options;
    string_list operands;
    string_list command; // what follows "--", if the command takes one
    bool wants_help;
};

// Call arguments_free whether or not it succeeds.
bool arguments_parse(struct arguments *arguments, const struct command *command, int count,
                     char **words, struct error *error);
void arguments_free(struct arguments *arguments);

// The last value given for an option, or null.
const char *arguments_value(const struct arguments *arguments, const char *name);

// Appends every value given for it.
void arguments_values(const struct arguments *arguments, const char *name, string_list *values);

// A value from the user, and the flag, variable or setting that it came from.
struct setting {
    const char *value; // null if there is none
    const char *origin;
};

// The option's value, else that of KERNKIT_<NAME> in the environment.
struct setting arguments_setting(const struct arguments *arguments, const char *name,
                                 struct arena *arena);

// Leaves `number` as it is if the setting has no value.
bool setting_number(struct setting setting, int64_t least, int64_t most, int64_t *number,
                    struct error *error);
