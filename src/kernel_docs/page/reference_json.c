#include "kernel_docs/page/reference_json.h"

#include "kernel_docs/page/publish.h"

static json_t *with_location(json_t *object, struct file_location location)
{
    json_object_set_new(object, "file", json_text_or_null(location.file));
    json_object_set_new(object, "line", json_count_or_null(location.line));
    return object;
}

static json_t *kernel_json(const struct kernel *kernel)
{
    json_t *sources = json_array();
    VEC_EACH (source, &kernel->sources)
        json_array_append_new(sources, json_text_or_null(source->path));
    const char *backend = NULL;
    if (kernel->backend)
        backend = backend_name((enum kernel_backend)__builtin_ctz(kernel->backend));
    return json_pack(
        "{so ss? so so so so so so so so}", "name", json_text_or_null(kernel->name), "backend",
        backend, "src", sources, "include", json_texts(&kernel->includes), "depends",
        json_texts(&kernel->depends), "cuda_capabilities", json_texts(&kernel->cuda_capabilities),
        "rocm_archs", json_texts(&kernel->rocm_archs), "cuda_minver",
        json_text_or_null(kernel->cuda_minver), "cxx_flags", json_texts(&kernel->cxx_flags),
        "device_flags", json_texts(&kernel->device_flags));
}

static json_t *arguments_json(const schema_argument_list *arguments)
{
    json_t *array = json_array();
    VEC_EACH (argument, arguments)
        json_array_append_new(array,
                              json_pack("{so so so sb sb sb}", "name",
                                        json_text_or_null(*argument->name ? argument->name : NULL),
                                        "type", json_text_or_null(argument->type), "default",
                                        json_text_or_null(argument->default_value), "optional",
                                        argument->is_optional, "mutated", argument->is_mutated,
                                        "keyword_only", argument->is_keyword_only));
    return array;
}

static json_t *implementation_json(const struct implementation *implementation)
{
    json_t *definitions = json_array();
    VEC_EACH (function, &implementation->functions)
        json_array_append_new(definitions,
                              with_location(json_pack("{so}", "declaration",
                                                      json_text_or_null(function->declaration)),
                                            function->location));
    return with_location(
        json_pack("{so so so so so}", "key", json_text_or_null(implementation->key), "backends",
                  backend_json(implementation->backends), "condition",
                  json_text_or_null(implementation->condition), "function",
                  json_text_or_null(implementation->function_name), "definitions", definitions),
        implementation->location);
}

static json_t *ops_json(const op_list *ops)
{
    static const char *const kinds[] = {[OP_TORCH] = "torch",
                                        [OP_TVM_FFI] = "tvm-ffi",
                                        [OP_PYTHON] = "python",
                                        [OP_PYBIND11] = "pybind11"};
    json_t *array = json_array();
    VEC_EACH (op, ops) {
        json_t *implementations = json_array();
        VEC_EACH (implementation, &op->implementations)
            json_array_append_new(implementations, implementation_json(implementation));
        json_t *object = with_location(json_pack("{so so so}", "name", json_text_or_null(op->name),
                                                 "namespace", json_text_or_null(op->namespace),
                                                 "schema", json_text_or_null(op->schema_text)),
                                       op->location);
        json_object_update_new(object, json_pack("{ss sb}", "kind", kinds[op->origin], "has_fake",
                                                 op->is_traceable && op->origin != OP_PYBIND11 &&
                                                     op->origin != OP_TVM_FFI));
        json_t *arguments = json_null();
        json_t *returns = json_null();
        if (op->schema) {
            arguments = arguments_json(&op->schema->arguments);
            returns = arguments_json(&op->schema->returns);
        }
        json_object_update_new(
            object, json_pack("{so so so so so so so so}", "backends", backend_json(op->backends),
                              "compiled_for", backend_json(op->compiled_for), "condition",
                              json_text_or_null(op->condition), "comment",
                              json_text_or_null(op->comment), "arguments", arguments, "returns",
                              returns, "unresolved", json_text_or_null(op->unresolved_reason),
                              "implementations", implementations));
        json_array_append_new(array, object);
    }
    return array;
}

static json_t *classes_json(const op_list *parts)
{
    static const char *const kinds[] = {
        [CLASS_ITSELF] = "class", [CLASS_METHOD] = "method", [CLASS_ATTRIBUTE] = "attribute"};
    json_t *array = json_array();
    VEC_EACH (part, parts)
        json_array_append_new(
            array, with_location(json_pack("{so so ss so}", "name", json_text_or_null(part->name),
                                           "module", json_text_or_null(part->namespace), "kind",
                                           kinds[part->class_part], "comment",
                                           json_text_or_null(part->comment)),
                                 part->location));
    return array;
}

static json_t *api_json(const api_list *items)
{
    static const char *const kinds[] = {
        [API_FUNCTION] = "function", [API_CLASS] = "class",    [API_MODULE] = "module",
        [API_VARIABLE] = "variable", [API_OP] = "op",          [API_EXTERNAL] = "external",
        [API_UNBOUND] = "unbound",   [API_UNKNOWN] = "unknown"};
    json_t *array = json_array();
    VEC_EACH (item, items) {
        json_t *object = with_location(
            json_pack("{so ss}", "name", json_text_or_null(item->name), "kind", kinds[item->kind]),
            item->location);
        json_object_update_new(
            object, json_pack("{so so so sb so}", "signature", json_text_or_null(item->signature),
                              "docstring", json_text_or_null(item->docstring), "same_as",
                              json_text_or_null(item->same_as), "conditional", item->is_conditional,
                              "members", api_json(&item->members)));
        json_array_append_new(array, object);
    }
    return array;
}

json_t *reference_json_head(void)
{
    return json_pack("{si ss}", "schema", 1, "generator", PUBLISH_GENERATOR);
}

json_t *reference_json(const struct reference *reference)
{
    const struct manifest *manifest = &reference->manifest;
    json_t *object = reference_json_head();
    json_t *kernels = json_array();
    json_t *entry_points = json_array();
    VEC_EACH (kernel, &manifest->kernels)
        if (kernel->name)
            json_array_append_new(kernels, kernel_json(kernel));
    VEC_EACH (point, &reference->entry_points)
        json_array_append_new(
            entry_points, with_location(json_pack("{so ss}", "name", json_text_or_null(point->name),
                                                  "kind", point->kind),
                                        point->location));
    json_t *version = json_null();
    int64_t number = 0;
    if (manifest->version && str_to_count(str_from(manifest->version), &number))
        version = json_integer(number);
    json_object_update_new(object,
                           json_pack("{ss so so so so so so so ss}", "name", manifest->name,
                                     "package", json_text_or_null(manifest->package), "edition",
                                     json_count_or_null(manifest->edition), "version", version,
                                     "version_text", json_text_or_null(manifest->version),
                                     "license", json_text_or_null(manifest->license), "repo_id",
                                     json_text_or_null(manifest->repo_id), "backends",
                                     backend_json(manifest->backends), "framework",
                                     framework_name(manifest->framework)));
    json_object_set_new(object, "classes", classes_json(&reference->classes));
    json_object_update_new(
        object,
        json_pack("{so so so so so so so}", "kernels", kernels, "ops", ops_json(&reference->ops),
                  "python_ops", ops_json(&reference->python_ops), "public",
                  api_json(&reference->public), "layers", api_json(&reference->layers.members),
                  "entry_points", entry_points, "findings", findings_json(&reference->findings)));
    return object;
}
