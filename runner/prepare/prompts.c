/* Finding a solution's prompt. A .out file that the teacher wrote tells exactly: the prompt is what the solution prints
 * before that. With no such file, "Number: 4" cannot be told from "Sum: 4", and the teacher is told what was done. */
#include "runner/prepare/prompts.h"

#include "grader/base/text.h"
#include "runner/prepare/outputs.h"
#include "runner/validate/texts.h"

/* Lines that hold nothing after their last colon or the like. A time's colon and an arrow do not count. */
#define PROMPT_END "(?:\\?|(?<![-=])>|(?<!\\d):|:(?=\\s))"
#define PROMPT_SHAPE "^(?:[^\\n]*" PROMPT_END "\\h*\\n)*[^\\n]*" PROMPT_END

#define NUMBER "-?\\d++(?:\\.\\d++)?"

#define MAX_PROMPT 1000 /* bytes */

/* A case with an input, and the output that the solution made for it. */
typedef struct {
    const Case *item;
    char *text;
} MadeOutput;

static void made_clear(void *data)
{
    g_free(((MadeOutput *)data)->text);
}

/* NULL for one that is empty or no text. */
static char *text_of(GBytes *bytes)
{
    size_t size = 0;
    const char *data = g_bytes_get_data(bytes, &size);
    return size > 0 && !memchr(data, '\0', size) ? g_strndup(data, size) : NULL;
}

static GArray *read_made(const Package *package, const Stage *stage, GError **error)
{
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(MadeOutput));
    g_array_set_clear_func(all, made_clear);
    for (guint i = 0; i < package->manifest->cases->len; i++) {
        const Case *item = package->manifest->cases->pdata[i];
        if (item->output || !item->input)
            continue;
        g_autoptr(GBytes) output = prepare_read_output(package, stage, item, error);
        if (!output)
            return NULL;
        MadeOutput made = {item, text_of(output)};
        if (made.text)
            g_array_append_val(all, made);
    }
    return g_steal_pointer(&all);
}

static bool has_letter(const char *text)
{
    for (; *text; text++)
        if (g_ascii_isalpha(*text) || (guchar)*text >= 0x80)
            return true;
    return false;
}

static bool is_prompt_end(const char *at)
{
    return strchr(":?>", *at) && !g_ascii_isdigit(at[1]);
}

static guint count_prompt_ends(const char *text)
{
    guint count = 0;
    for (; *text; text++)
        count += is_prompt_end(text);
    return count;
}

/* Adds one question to a pattern, with any number in place of each of its own. A bare number could be an answer. */
static void add_question(GString *pattern, const char *question)
{
    if (!*question || (!has_letter(question) && strpbrk(question, "0123456789")))
        return;
    g_auto(GStrv) pieces = g_regex_split_simple(NUMBER, question, G_REGEX_RAW, 0);
    for (GStrv piece = pieces; *piece; piece++) {
        g_autofree char *escaped = g_regex_escape_string(*piece, -1);
        g_string_append_printf(pattern, "%s%s", piece == pieces ? "|" : NUMBER, escaped);
    }
}

/* Matches the prompt's questions, each any number of times: a solution that reads in a loop asks "Number 1:",
 * "Number 2:" and so on. NULL for a prompt that is too long, or not UTF-8. */
static GRegex *prompt_pattern(const char *prompt)
{
    if (strlen(prompt) > MAX_PROMPT || !g_utf8_validate(prompt, -1, NULL))
        return NULL;
    g_autoptr(GString) pattern = g_string_new("^(?:\\s*(?:(*FAIL)");
    g_autoptr(GString) lines = g_string_new(NULL);
    for (const char *at = prompt; *at; at++)
        g_string_append_printf(lines, "%c%s", *at, is_prompt_end(at) ? "\n" : "");
    g_auto(GStrv) questions = g_strsplit(lines->str, "\n", -1);
    for (GStrv question = questions; *question; question++)
        add_question(pattern, g_strstrip(*question));
    g_string_append(pattern, "))++");
    return g_regex_new(pattern->str, G_REGEX_RAW, 0, NULL);
}

static int prompt_length(const GRegex *pattern, const char *text)
{
    g_autoptr(GMatchInfo) found = NULL;
    int length = 0;
    if (pattern && g_regex_match(pattern, text, 0, &found))
        g_match_info_fetch_pos(found, 0, NULL, &length);
    return length;
}

/* Leaves an output that does not begin with the prompt, or that has nothing else. */
static bool cut_prompt(const Package *package, const Stage *stage, MadeOutput *made, const GRegex *pattern,
                       GError **error)
{
    char *rest = made->text + prompt_length(pattern, made->text);
    if (rest == made->text)
        return true;
    rest += strspn(rest, " \t\r\n");
    if (!*rest)
        return true;
    memmove(made->text, rest, strlen(rest) + 1);
    g_autoptr(GBytes) answer = g_bytes_new(made->text, strlen(made->text));
    return prepare_write_output(package, stage, made->item, answer, error);
}

/* With a .out file of the teacher's */

static bool find_written(const Package *package, const Stage *stage, const Case **item, GBytes **answer, GError **error)
{
    for (guint i = 0; i < package->manifest->cases->len; i++) {
        *item = package->manifest->cases->pdata[i];
        if (!(*item)->output || !(*item)->input)
            continue;
        g_autoptr(GBytes) written = prepare_read_output(package, stage, *item, error);
        if (!written)
            return false;
        g_autofree char *text = text_of(written);
        if (text && *g_strchug(text)) {
            *answer = g_steal_pointer(&written);
            break;
        }
    }
    return true;
}

/* NULL if the solution fails the case, of which the teacher is told later. */
static char *learn_prompt(const Package *package, const Languages *languages, const Stage *stage, const Case *item,
                          GBytes *answer)
{
    g_autoptr(GBytes) printed = prepare_try_case(package, languages, stage, item);
    size_t at = 0;
    if (!printed || !texts_find_ending(answer, printed, &at))
        return NULL;
    return g_strchomp(g_strndup(g_bytes_get_data(printed, NULL), at));
}

static bool remove_known(const Package *package, const Stage *stage, GArray *all, const char *prompt, GBytes *answer,
                         GError **error)
{
    g_autofree char *model = text_of(answer);
    g_autoptr(GRegex) pattern = prompt_pattern(prompt);
    /* If the teacher's answer begins as the prompt does, nothing tells where the others' begin. */
    if (prompt_length(pattern, model) > 0)
        g_clear_pointer(&pattern, g_regex_unref);
    g_autoptr(GPtrArray) doubtful = g_ptr_array_new();
    for (guint i = 0; i < all->len; i++) {
        MadeOutput *made = &g_array_index(all, MadeOutput, i);
        size_t length = strlen(made->text);
        if (!cut_prompt(package, stage, made, pattern, error))
            return false;
        if (strlen(made->text) == length || count_prompt_ends(made->text) > count_prompt_ends(model))
            g_ptr_array_add(doubtful, made->item->name);
    }
    if (doubtful->len == 0)
        return true;
    g_autofree char *names = package_name_some(doubtful);
    package_warn(package,
                 "%s prints prompts, and on %s they cannot be told from the answer, so every program must print them "
                 "too. Take them out of the solution, or write the .out files.",
                 package->reference, names);
    return true;
}

/* With none */

static char *shared_start(const GArray *all)
{
    char *start = g_strndup(g_array_index(all, MadeOutput, 0).text, MAX_PROMPT);
    for (guint i = 1; i < all->len; i++) {
        const char *text = g_array_index(all, MadeOutput, i).text;
        size_t length = 0;
        while (start[length] && start[length] == text[length])
            length++;
        start[length] = '\0';
    }
    return start;
}

static char *guess_prompt(const GArray *all)
{
    g_autofree char *start = shared_start(all);
    g_autoptr(GRegex) shape = g_regex_new(PROMPT_SHAPE, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) found = NULL;
    return g_regex_match(shape, start, 0, &found) ? g_match_info_fetch(found, 0) : NULL;
}

/* The start of an output that may be a prompt all the same: words that all begin with, or a colon or the like. */
static char *find_doubt(const GArray *all)
{
    g_autofree char *start = shared_start(all);
    size_t length = strlen(start);
    bool goes_on = length < strlen(g_array_index(all, MadeOutput, 0).text);
    while (length > 0 && !g_ascii_isspace(start[length - 1]))
        length--;
    start[length] = '\0';
    /* Of one output, or of several that are the same, only a sentence is suspect. */
    if (has_letter(g_strstrip(start)) && (goes_on || strpbrk(start, " \n")))
        return text_quote(start);
    for (guint i = 0; i < all->len; i++)
        if (count_prompt_ends(g_array_index(all, MadeOutput, i).text) > 0)
            return text_quote(g_array_index(all, MadeOutput, i).text);
    return NULL;
}

static bool remove_guessed(const Package *package, const Stage *stage, GArray *all, GError **error)
{
    const char *input = g_array_index(all, MadeOutput, 0).item->input;
    g_autofree char *way_out = g_strdup_printf("To settle it, write %.*s.out with just what a program must print.",
                                               (int)(strlen(input) - strlen(".in")), input);
    g_autofree char *prompt = guess_prompt(all);
    g_autoptr(GRegex) pattern = prompt ? prompt_pattern(prompt) : NULL;
    for (guint i = 0; i < all->len; i++)
        if (!cut_prompt(package, stage, &g_array_index(all, MadeOutput, i), pattern, error))
            return false;
    if (pattern) {
        g_autofree char *shown = text_quote(prompt);
        package_warn(package, "%s prints \"%s\" first. That is taken for a prompt, which no program need print. %s",
                     package->reference, shown, way_out);
    }
    g_autofree char *doubt = find_doubt(all);
    if (doubt)
        package_warn(package, "%s prints \"%s\". If that holds a prompt, every program must print the same one. %s",
                     package->reference, doubt, way_out);
    return true;
}

bool prompts_remove(const Package *package, const Languages *languages, const Stage *stage, GError **error)
{
    g_autoptr(GArray) all = read_made(package, stage, error);
    if (!all)
        return false;
    if (all->len == 0)
        return true;
    const Case *item = NULL;
    g_autoptr(GBytes) answer = NULL;
    if (!find_written(package, stage, &item, &answer, error))
        return false;
    g_autofree char *prompt = answer ? learn_prompt(package, languages, stage, item, answer) : NULL;
    if (!prompt)
        return remove_guessed(package, stage, all, error);
    return !*prompt || remove_known(package, stage, all, prompt, answer, error);
}
