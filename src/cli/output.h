// Where a command's result goes, and in which format.
#pragma once

#include "cli/arguments.h"
#include "report/document.h"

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

extern const struct option output_options[];

bool output_choose(struct output *output, const struct arguments *arguments, struct error *error);

// Makes sure that a file can be written, before any long work is done.
bool output_try(const char *path, struct error *error);

// Each frees what it writes.
bool output_text(const struct output *output, struct buffer *content, struct error *error);
bool output_document(const struct output *output, struct document *document, struct error *error);
bool output_json(const struct output *output, json_t *value, struct error *error);
