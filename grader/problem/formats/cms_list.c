/* Parsing a CMS task's list of cases: gen/GEN, or task-maker's gen/cases.gen. */
#include "grader/base/error.h"
#include "grader/problem/formats/cms.h"

typedef struct {
    CmsList *list;
    const char *name;
    int line;
    GHashTable *generators; /* cases.gen's, from a name to a path */
    char *current;          /* the name of the one that this subtask has chosen, or NULL */
    GHashTable *validators; /* from a name to a GStrv: its path, and any arguments */
    char *current_validator;
} ListParser;

static void case_clear(void *data)
{
    CmsCase *item = data;
    g_free(item->copy);
    g_free(item->generator);
    g_free(item->validator);
    g_strfreev(item->arguments);
}

CmsList cms_list_new(void)
{
    CmsList list = {g_array_new(FALSE, FALSE, sizeof(CmsCase)), g_array_new(FALSE, FALSE, sizeof(CmsSubtask))};
    g_array_set_clear_func(list.cases, case_clear);
    return list;
}

void cms_list_clear(CmsList *list)
{
    g_array_unref(list->cases);
    g_array_unref(list->subtasks);
}

static bool complain(const ListParser *parser, const char *complaint, GError **error)
{
    return fail(error, ERROR_INVALID, "%s line %d: %s", parser->name, parser->line, complaint);
}

static void add_case(const ListParser *parser, CmsCase item)
{
    GArray *subtasks = parser->list->subtasks;
    GStrv validator = g_hash_table_lookup(parser->validators, parser->current_validator ?: "default");
    item.validator = validator ? g_strdup(validator[0]) : NULL;
    item.validator_has_arguments = validator && validator[1];
    item.subtask = subtasks->len;
    g_array_append_val(parser->list->cases, item);
    if (subtasks->len > 0)
        g_array_index(subtasks, CmsSubtask, subtasks->len - 1).count++;
}

static bool add_subtask(const ListParser *parser, const char *points, GError **error)
{
    if (parser->list->subtasks->len == 0 && parser->list->cases->len > 0)
        return complain(parser, "there are cases before the first subtask. Move them into one.", error);
    if (!g_regex_match_simple("^[0-9]{1,6}(\\.[0-9]+)?\\z", points ?: "", 0, 0))
        return complain(parser, "a subtask needs its points, as a number such as 30.", error);
    CmsSubtask subtask = {.points = g_ascii_strtod(points, NULL)};
    g_array_append_val(parser->list->subtasks, subtask);
    return true;
}

static GStrv split_words(const ListParser *parser, const char *text, GError **error)
{
    GStrv words = NULL;
    if (!g_shell_parse_argv(text, NULL, &words, NULL))
        complain(parser, "it is empty, or a quotation mark is not closed. Mend it.", error);
    return words;
}

/* `comment` is what follows the first #, or "". */
static bool parse_gen_line(const ListParser *parser, const char *text, char *comment, GError **error)
{
    bool is_copy = g_str_has_prefix(comment, "COPY:"), is_subtask = g_str_has_prefix(comment, "ST:");
    if (*text && (is_copy || is_subtask))
        return complain(parser, "it has both a case and a command. Give each a line.", error);
    if (g_str_has_prefix(comment, "STDEP:"))
        return complain(parser, "gradefs does not support #STDEP. Repeat the cases in the subtask.", error);
    if (is_subtask)
        return add_subtask(parser, g_strstrip(comment + strlen("ST:")), error);
    if (is_copy)
        add_case(parser, (CmsCase){.copy = g_strdup(g_strstrip(comment + strlen("COPY:")))});
    if (!*text)
        return true;
    GStrv arguments = split_words(parser, text, error);
    if (!arguments)
        return false;
    add_case(parser, (CmsCase){.arguments = arguments});
    return true;
}

static bool add_run(const ListParser *parser, const char *generator, GStrv arguments, GError **error)
{
    const char *path = generator ? g_hash_table_lookup(parser->generators, generator) : NULL;
    if (!path)
        return complain(parser, "its generator is not declared. Add \": GEN NAME PATH\" above it.", error);
    add_case(parser, (CmsCase){.generator = g_strdup(path), .arguments = g_strdupv(arguments)});
    return true;
}

/* `words` is a name, which chooses a validator; or a name and a path, which declare one. */
static void take_validator(ListParser *parser, GStrv words)
{
    if (words[0] && words[1]) {
        g_hash_table_insert(parser->validators, g_strdup(words[0]), g_strdupv(words + 1));
        return;
    }
    g_free(parser->current_validator);
    parser->current_validator = g_strdup(words[0]);
}

static bool parse_command(ListParser *parser, GStrv words, GError **error)
{
    if (g_str_equal(words[0], "CONSTRAINT")) /* it tests the generators' arguments */
        return true;
    if (g_str_equal(words[0], "VAL")) {
        take_validator(parser, words + 1);
        return true;
    }
    if (g_str_equal(words[0], "SUBTASK")) {
        g_clear_pointer(&parser->current, g_free);
        g_clear_pointer(&parser->current_validator, g_free);
        return add_subtask(parser, words[1], error);
    }
    if (g_str_equal(words[0], "RUN") && words[1])
        return add_run(parser, words[1], words + 2, error);
    if (g_str_equal(words[0], "COPY") && words[1]) {
        add_case(parser, (CmsCase){.copy = g_strdup(words[1])});
        return true;
    }
    if (!g_str_equal(words[0], "GEN") || !words[1])
        return complain(
            parser,
            "gradefs supports only the commands GEN, RUN, COPY, SUBTASK, VAL and CONSTRAINT, with their arguments.",
            error);
    if (words[2]) {
        g_hash_table_insert(parser->generators, g_strdup(words[1]), g_strdup(words[2]));
        return true;
    }
    g_free(parser->current);
    parser->current = g_strdup(words[1]);
    return true;
}

static bool parse_cases_line(ListParser *parser, const char *text, GError **error)
{
    if (!*text)
        return true;
    g_auto(GStrv) words = split_words(parser, text + (*text == ':'), error);
    if (!words)
        return false;
    if (*text == ':')
        return parse_command(parser, words, error);
    return add_run(parser, parser->current ?: "default", words, error);
}

static bool parse_lines(ListParser *parser, char *rest, GError **error)
{
    bool is_gen = g_ascii_strcasecmp(base_name(parser->name), "GEN") == 0;
    for (char *comment; (comment = strsep(&rest, "\n"));) {
        parser->line++;
        char *text = g_strstrip(strsep(&comment, "#"));
        char none[] = "";
        if (is_gen && !parse_gen_line(parser, text, g_strstrip(comment ?: none), error))
            return false;
        if (!is_gen && !parse_cases_line(parser, text, error))
            return false;
    }
    return true;
}

bool cms_list_parse(CmsList *list, const char *name, const char *text, GError **error)
{
    g_autoptr(GHashTable) generators = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GHashTable) validators =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_strfreev);
    g_autofree char *copy = g_strdup(text);
    ListParser parser = {.list = list, .name = name, .generators = generators, .validators = validators};
    bool parsed = parse_lines(&parser, copy, error);
    g_free(parser.current);
    g_free(parser.current_validator);
    return parsed;
}
