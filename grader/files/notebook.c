/* From a notebook's JSON to its code. Each of IPython's own lines becomes a Python line that does nothing. */
#include "grader/files/notebook.h"

#include <jansson.h>
#include <string.h>

#include "grader/base/normalise.h"
#include "grader/base/text.h"

/* "%matplotlib inline", "!pip install x", "files = !ls" and "len?" */
#define COMMAND "^([%!?]|\\w+ *= *[%!]|[\\w.]+\\?\\??\\s*$)"
/* These run the Python that follows them. Under any other "%%" a cell is not Python. */
#define PYTHON_CELL "^\\s*%%(time|timeit|capture|prun)\\b"
#define TIMED "%time "

/* IPython has this function without an import. */
#define CALLS_DISPLAY "(?<![\\w.])display *\\("
#define DISPLAY "display = print\n"

/* The lines in which an export differs from the code cells: Colab's text cells, comments, and IPython's commands. */
#define NO_STATEMENT                                                                                                   \
    "^(\"\"\"(?s:.*?)\"\"\"|[ \\t]*+(#.*|pass # .*|get_ipython\\(\\).*|display = print|[%!].*|))(\\n|\\z)"

/* How far a statement has got. A line inside one may begin with % and be Python. */
typedef struct {
    int brackets;
    const char *quote; /* that opened the current string, or NULL */
    bool is_continued; /* by a backslash */
} Statement;

static const char *quote_at(const char *text)
{
    static const char *const QUOTES[] = {"\"\"\"", "'''", "\"", "'"};
    for (size_t i = 0; i < G_N_ELEMENTS(QUOTES); i++)
        if (strncmp(text, QUOTES[i], strlen(QUOTES[i])) == 0)
            return QUOTES[i];
    return NULL;
}

static void follow_line(Statement *statement, const char *line)
{
    statement->is_continued = false;
    for (const char *at = line; *at; at++) {
        if (*at == '\\') {
            statement->is_continued = !at[1];
            at += !statement->is_continued;
        } else if (statement->quote) {
            if (strncmp(at, statement->quote, strlen(statement->quote)) != 0)
                continue;
            at += strlen(statement->quote) - 1;
            statement->quote = NULL;
        } else if (*at == '#') {
            return;
        } else if (quote_at(at)) {
            statement->quote = quote_at(at);
            at += strlen(statement->quote) - 1;
        } else {
            statement->brackets += (strchr("([{", *at) != NULL) - (strchr(")]}", *at) != NULL);
        }
    }
}

static void add_cell(GString *code, char *cell, const GRegex *command)
{
    bool has_own_kind = g_str_has_prefix(cell + strspn(cell, " \t\r\n"), "%%");
    if (has_own_kind && !g_regex_match_simple(PYTHON_CELL, cell, 0, 0))
        return;
    Statement statement = {0};
    for (char *line; (line = strsep(&cell, "\n"));) {
        line[strcspn(line, "\r")] = '\0';
        size_t indent = strspn(line, " \t");
        const char *rest = line + indent;
        bool begins = statement.brackets <= 0 && !statement.quote && !statement.is_continued;
        if (begins && g_str_has_prefix(rest, TIMED))
            rest += strlen(TIMED);
        g_string_append_len(code, line, (gssize)indent);
        if (begins && g_regex_match(command, rest, 0, NULL))
            g_string_append(code, indent > 0 ? "pass # " : "# ");
        else
            follow_line(&statement, rest);
        g_string_append(code, rest);
        g_string_append_c(code, '\n');
    }
}

/* A cell's source is one text, or a list of its lines. */
static char *cell_text(const json_t *source)
{
    GString *text = g_string_new(json_string_value(source));
    for (size_t i = 0; i < json_array_size(source); i++)
        g_string_append(text, json_string_value(json_array_get(source, i)) ?: "");
    return g_string_free(text, FALSE);
}

GBytes *notebook_code(GBytes *notebook)
{
    size_t size = 0;
    const char *data = g_bytes_get_data(notebook, &size);
    if (size == 0)
        return NULL;
    data = text_skip_bom(data, &size);
    json_t *root = json_loadb(data, size, JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, NULL);
    const json_t *cells = json_object_get(root, "cells");
    if (!json_is_array(cells)) {
        json_decref(root);
        return NULL;
    }
    g_autoptr(GRegex) command = g_regex_new(COMMAND, 0, 0, NULL);
    GString *code = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(cells); i++) {
        const json_t *cell = json_array_get(cells, i);
        if (g_strcmp0(json_string_value(json_object_get(cell, "cell_type")), "code") != 0)
            continue;
        g_autofree char *text = cell_text(json_object_get(cell, "source"));
        add_cell(code, text, command);
    }
    json_decref(root);
    if (g_regex_match_simple(CALLS_DISPLAY, code->str, 0, 0) && !strstr(code->str, "__future__"))
        g_string_prepend(code, DISPLAY);
    return g_string_free_to_bytes(code);
}

static char *statements_of(GBytes *code)
{
    g_autoptr(GBytes) plain = normalise(g_bytes_ref(code), NORMALISE_LINE_ENDS);
    size_t size = 0;
    const char *data = g_bytes_get_data(plain, &size);
    g_autoptr(GRegex) others = g_regex_new(NO_STATEMENT, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    char *statements = g_regex_replace_literal(others, data ?: "", (gssize)size, 0, "", 0, NULL);
    return statements ? g_strchomp(statements) : NULL;
}

bool notebook_is_exported_as(GBytes *notebook, GBytes *script)
{
    g_autoptr(GBytes) code = notebook_code(notebook);
    if (!code)
        return false;
    g_autofree char *ours = statements_of(code), *theirs = statements_of(script);
    return ours && g_strcmp0(ours, theirs) == 0;
}
