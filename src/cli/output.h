// Where a command's result goes, and in which format.
#pragma once

#include "common/options/arguments.h"
#include "common/report/document.h"

enum format {
    FORMAT_TEXT,
    FORMAT_MARKDOWN,
    FORMAT_JSON,
    FORMAT_HTML,
};

struct output {
    enum format format;
    const char *path; // null for standard output
};

// For a command that writes a report, and for one that has only its effect to tell.
extern const struct command_option output_options[], json_options[];

bool output_choose(struct output *output, const struct arguments *arguments, struct error *error);

// For a command with json_options. Its -o, if it has one, means something else.
bool output_choose_json(struct output *output, const struct arguments *arguments,
                        struct error *error);

// Makes sure that a file can be written, before any long work is done.
bool output_try(const char *path, struct error *error);

// Each frees what it writes.
bool output_text(const struct output *output, struct buffer *content, struct error *error);
bool output_document(const struct output *output, struct document *document, struct error *error);
bool output_json(const struct output *output, json_t *value, struct error *error);

// Sends standard output, ours and that of what we run, to standard error until output_restore.
// Returns what that needs.
int output_divert(void);
void output_restore(int saved);

// What the running command has put out so far.
struct output_record {
    bool has_printed, has_json;
    json_t *files; // the names of those written
};
extern struct output_record output_record;

// Says that a file has been written, and records it.
void output_announce(const char *path);

// As written.json has it.
json_t *output_files_json(void);
