/* From libyaml's events to JSON. An alias shares its anchor's value, and what a merge copies is capped. */
#include "grader/base/yaml.h"

#include <yaml.h>

#include "grader/base/error.h"
#include "grader/base/normalise.h"

#define LARGEST_NUMBER 1e9

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(yaml_event_t, yaml_event_delete)

typedef struct {
    yaml_parser_t parser;
    json_t *anchors;
    const char *problem; /* the first */
    size_t line;
    bool unique_keys;
    char *ignored;   /* see YamlFile */
    size_t repeated; /* bytes of text that aliases stand for, and of keys that merges copy */
} YamlReader;

static json_t *give_up(YamlReader *reader, const char *problem, yaml_mark_t where)
{
    if (!reader->problem) {
        reader->problem = problem;
        reader->line = where.line + 1;
    }
    return NULL;
}

static json_t *read_value(YamlReader *reader, int depth);

static json_t *scalar(const yaml_event_t *event)
{
    static const char *const NULLS[] = {"", "~", "null", "Null", "NULL", NULL};
    const char *text = (const char *)event->data.scalar.value;
    bool is_null = event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE && g_strv_contains(NULLS, text);
    return is_null ? json_null() : json_text(text, -1);
}

static json_t *sequence(YamlReader *reader, int depth)
{
    json_t *list = json_array();
    for (json_t *item; !reader->problem && (item = read_value(reader, depth + 1));)
        json_array_append_new(list, item);
    return list;
}

static void merge(YamlReader *reader, json_t *object, json_t *from)
{
    for (void *at = json_object_iter(from); at; at = json_object_iter_next(from, at))
        reader->repeated += strlen(json_object_iter_key(at)) + 1;
    if (reader->repeated > MAX_YAML_FILE)
        give_up(reader, "its merges repeat too much text", reader->parser.mark);
    else
        json_object_update_missing(object, from);
}

static json_t *mapping(YamlReader *reader, int depth)
{
    json_t *object = json_object();
    g_autoptr(json_t) written = json_object(); /* the keys that did not come from a merge */
    for (json_t *key; !reader->problem && (key = read_value(reader, depth + 1)); json_decref(key)) {
        const char *name = json_string_value(key) ?: "";
        if (reader->unique_keys && json_object_get(written, name))
            give_up(reader, "its key is given twice", reader->parser.mark);
        if (!reader->ignored && json_object_get(written, name) && !g_str_equal(name, "<<"))
            reader->ignored = g_strdup_printf("\"%.80s\" is given twice, and only the last counts. Remove one.", name);
        json_object_set_new(written, name, json_true());
        g_autoptr(json_t) value = reader->problem ? NULL : read_value(reader, depth + 1);
        if (g_str_equal(name, "<<"))
            merge(reader, object, value);
        else
            json_object_set(object, name, value);
    }
    return object;
}

static json_t *anchored(YamlReader *reader, const yaml_char_t *anchor, json_t *value)
{
    if (anchor)
        json_object_set(reader->anchors, (const char *)anchor, value);
    return value;
}

static json_t *alias(YamlReader *reader, const yaml_event_t *event)
{
    json_t *value = json_object_get(reader->anchors, (const char *)event->data.alias.anchor);
    reader->repeated += json_string_length(value);
    if (!value || reader->repeated > MAX_YAML_FILE)
        return give_up(reader, value ? "its aliases repeat too much text" : "an alias has no anchor",
                       event->start_mark);
    return json_incref(value);
}

/* NULL at the end of a collection, or on a problem. */
static json_t *read_value(YamlReader *reader, int depth)
{
    g_auto(yaml_event_t) event = {0};
    do {
        yaml_event_delete(&event);
        if (!yaml_parser_parse(&reader->parser, &event))
            return give_up(reader, reader->parser.problem ?: "out of memory", reader->parser.problem_mark);
    } while (event.type == YAML_STREAM_START_EVENT || event.type == YAML_DOCUMENT_START_EVENT);
    if (depth > JSON_MAX_DEPTH)
        return give_up(reader, "it is nested too deep", event.start_mark);
    switch (event.type) {
    case YAML_SCALAR_EVENT:
        return anchored(reader, event.data.scalar.anchor, scalar(&event));
    case YAML_SEQUENCE_START_EVENT:
        return anchored(reader, event.data.sequence_start.anchor, sequence(reader, depth));
    case YAML_MAPPING_START_EVENT:
        return anchored(reader, event.data.mapping_start.anchor, mapping(reader, depth));
    case YAML_ALIAS_EVENT:
        return alias(reader, &event);
    default:
        return NULL;
    }
}

/* After the first document. What follows it need not be valid. */
static bool has_another_document(YamlReader *reader)
{
    g_autoptr(json_t) end_of_first = read_value(reader, 0);
    g_autoptr(json_t) second = end_of_first || reader->problem ? NULL : read_value(reader, 0);
    bool found = reader->problem || (second && !json_is_null(second));
    reader->problem = NULL;
    return found;
}

/* `ignored` may be NULL. */
static json_t *parse(GBytes *text, bool unique_keys, const char *what, char **ignored, GError **error)
{
    /* An author's name in Latin-1 is no reason to refuse a package. */
    g_autoptr(GBytes) clean = normalise(g_bytes_ref(text), NORMALISE_LINE_ENDS);
    size_t size = g_bytes_get_size(clean);
    g_autofree char *valid = g_utf8_make_valid(size ? g_bytes_get_data(clean, NULL) : "", (gssize)size);

    g_autoptr(json_t) anchors = json_object();
    YamlReader reader = {.anchors = anchors, .unique_keys = unique_keys};
    if (!yaml_parser_initialize(&reader.parser))
        g_error("libyaml is out of memory");
    yaml_parser_set_input_string(&reader.parser, (const unsigned char *)valid, strlen(valid));
    g_autoptr(json_t) root = read_value(&reader, 0);
    if (root && !reader.problem && !reader.ignored && has_another_document(&reader))
        reader.ignored =
            g_strdup("only its first document is read, and more follows. Remove the \"---\" between them.");
    yaml_parser_delete(&reader.parser);
    if (ignored)
        *ignored = reader.ignored;
    else
        g_free(reader.ignored);

    if (reader.problem) {
        fail(error, ERROR_INVALID, "%s is not valid YAML at line %zu: %s. Mend that line, indenting with spaces.", what,
             reader.line, reader.problem);
        return NULL;
    }
    return root ? g_steal_pointer(&root) : json_null();
}

json_t *yaml_parse_value(GBytes *text, const char *what, GError **error)
{
    return parse(text, true, what, NULL, error);
}

static json_t *parse_mapping(GBytes *text, const char *what, char **ignored, GError **error)
{
    g_autoptr(json_t) root = parse(text, false, what, ignored, error);
    if (json_is_null(root))
        return json_object();
    if (root && !json_is_object(root)) {
        fail(error, ERROR_INVALID, "%s has no settings. Write each as \"key: value\", with a space after the colon.",
             what);
        return NULL;
    }
    return g_steal_pointer(&root);
}

json_t *yaml_parse_mapping(GBytes *text, const char *what, GError **error)
{
    return parse_mapping(text, what, NULL, error);
}

bool yaml_file_parse(YamlFile *file, const char *name, GBytes *text, GError **error)
{
    file->name = g_strdup(name);
    file->root = parse_mapping(text, name, &file->ignored, error);
    return file->root != NULL;
}

void yaml_file_clear(YamlFile *file)
{
    g_free(file->ignored);
    g_free(file->name);
    json_decref(file->root);
}

bool yaml_file_number(const YamlFile *file, const json_t *object, const char *key, double *number, GError **error)
{
    json_t *value = json_member(object, key);
    if (!value)
        return true;
    const char *text = json_string_value(value) ?: "";
    char *end;
    *number = g_ascii_strtod(text, &end);
    if (*text && !*end && *number >= 0 && *number <= LARGEST_NUMBER)
        return true;
    return fail(error, ERROR_INVALID, "%s: %s is \"%s\". Write a plain number, such as 2 or 1.5.", file->name, key,
                text);
}

GStrv yaml_words(const json_t *value)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (size_t i = 0; i < json_array_size(value); i++)
        g_strv_builder_add(words, json_string_value(json_array_get(value, i)) ?: "");
    g_auto(GStrv) parts = g_strsplit_set(json_string_value(value) ?: "", " \t\n", -1);
    for (GStrv part = parts; *part; part++)
        if (**part)
            g_strv_builder_add(words, *part);
    return g_strv_builder_end(words);
}

bool yaml_has_word(const json_t *value, const char *word)
{
    g_auto(GStrv) words = yaml_words(value);
    for (GStrv each = words; *each; each++)
        if (g_ascii_strcasecmp(*each, word) == 0)
            return true;
    return false;
}
