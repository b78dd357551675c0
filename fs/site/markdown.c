/* cmark-gfm knows no formulas, and would take their stars and backslashes for its own. So each formula is swapped for
 * a plain word before parsing, and put back in the HTML. */
#include "fs/site/markdown.h"

#include <cmark-gfm-core-extensions.h>
#include <cmark-gfm.h>

#include "grader/base/digest.h"
#include "grader/base/text.h"

/* Only for resolving addresses, which needs a host. */
#define ANY_HOST "http://host"

/* The Nth formula stands in the text as the mark, N and an x. */
typedef struct {
    Digest mark;
    GPtrArray *typed; /* each with its dollars */
} Formulas;

/* The next dollar that is not escaped. A formula holds no code and no blank line. */
static const char *next_dollar(const char *at)
{
    for (; *at && *at != '`'; at++) {
        if (*at == '$')
            return at;
        if (*at == '\n' && at[1 + strspn(at + 1, " \t")] == '\n')
            break;
        if (*at == '\\' && at[1])
            at++;
    }
    return NULL;
}

/* What follows the formula that starts here, or NULL. Pandoc's rule keeps "$5 or $6" from being one. */
static const char *formula_end(const char *start)
{
    if (start[1] == '$') {
        const char *closing = next_dollar(start + 2);
        return closing && closing > start + 2 && closing[1] == '$' ? closing + 2 : NULL;
    }
    const char *closing = next_dollar(start + 1);
    if (!closing || g_ascii_isspace(start[1]) || g_ascii_isspace(closing[-1]) || g_ascii_isdigit(closing[1]))
        return NULL;
    return closing + 1;
}

static GString *take_formulas_out(const char *text, Formulas *formulas)
{
    GString *rest = g_string_new(NULL);
    while (*text) {
        const char *end = *text == '$' ? formula_end(text) : NULL;
        if (end) {
            g_string_append_printf(rest, "%s%ux", formulas->mark.hex, formulas->typed->len);
            g_ptr_array_add(formulas->typed, g_strndup(text, end - text));
            text = end;
            continue;
        }
        int length = *text == '\\' && text[1] ? 2 : 1;
        g_string_append_len(rest, text, length);
        text += length;
    }
    return rest;
}

static void append_formula(GString *html, const char *typed, bool as_typed)
{
    int dollars = typed[1] == '$' ? 2 : 1;
    if (as_typed)
        dollars = 0;
    g_autofree char *escaped = g_markup_escape_text(typed + dollars, (gssize)strlen(typed) - 2L * dollars);
    if (as_typed)
        g_string_append(html, escaped);
    else
        g_string_append_printf(html, "<span class=\"math%s\">%s</span>", dollars == 2 ? " display" : "", escaped);
}

/* In code or inside a tag, it was no formula after all. Every < and > in safe HTML belongs to a tag. */
static GString *put_formulas_back(const char *html, const Formulas *formulas)
{
    GString *whole = g_string_new(NULL);
    size_t mark_length = strlen(formulas->mark.hex);
    bool in_tag = false, in_code = false;
    while (*html) {
        if (strncmp(html, formulas->mark.hex, mark_length) == 0) {
            char *end = NULL;
            guint64 index = g_ascii_strtoull(html + mark_length, &end, 10);
            append_formula(whole, formulas->typed->pdata[index], in_tag || in_code);
            html = end + 1;
            continue;
        }
        if (*html == '<' || *html == '>')
            in_tag = *html == '<';
        if (strncmp(html, "<code", strlen("<code")) == 0)
            in_code = true;
        if (strncmp(html, "</code", strlen("</code")) == 0)
            in_code = false;
        g_string_append_c(whole, *html++);
    }
    return whole;
}

static void resolve_address(cmark_node *node, const char *base)
{
    const char *typed = cmark_node_get_url(node);
    if (!typed || !*typed || *typed == '#' || *typed == '/' || g_uri_peek_scheme(typed))
        return;
    g_autofree char *whole = g_uri_resolve_relative(base, typed, G_URI_FLAGS_ENCODED | G_URI_FLAGS_PARSE_RELAXED, NULL);
    if (whole && g_str_has_prefix(whole, ANY_HOST "/"))
        cmark_node_set_url(node, whole + strlen(ANY_HOST));
}

static void resolve_addresses(cmark_node *document, const char *address)
{
    g_autofree char *base = g_strconcat(ANY_HOST, address, NULL);
    cmark_iter *each = cmark_iter_new(document);
    for (cmark_event_type event; (event = cmark_iter_next(each)) != CMARK_EVENT_DONE;)
        if (event == CMARK_EVENT_ENTER)
            resolve_address(cmark_iter_get_node(each), base);
    cmark_iter_free(each);
}

static char *render(const GString *text, const char *address)
{
    static const char *const EXTENSIONS[] = {"table", "strikethrough"};
    /* The library keeps its extensions, and the characters that they use, in global tables. */
    static GMutex library;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&library);
    cmark_gfm_core_extensions_ensure_registered();
    cmark_parser *parser = cmark_parser_new(CMARK_OPT_DEFAULT);
    for (size_t i = 0; i < G_N_ELEMENTS(EXTENSIONS); i++)
        cmark_parser_attach_syntax_extension(parser, cmark_find_syntax_extension(EXTENSIONS[i]));
    cmark_parser_feed(parser, text->str, text->len);
    cmark_node *document = cmark_parser_finish(parser);
    resolve_addresses(document, address);
    char *html = cmark_render_html(document, CMARK_OPT_DEFAULT, cmark_parser_get_syntax_extensions(parser));
    cmark_node_free(document);
    cmark_parser_free(parser);
    return html;
}

GBytes *markdown_html(GBytes *markdown, const char *address)
{
    size_t size = g_bytes_get_size(markdown);
    const char *data = text_skip_bom(size ? g_bytes_get_data(markdown, NULL) : "", &size);
    g_autofree char *valid = g_utf8_make_valid(data, (gssize)size);
    g_auto(GStrv) lines = g_strsplit(valid, "\r\n", -1);
    g_autofree char *text = g_strjoinv("\n", lines);

    g_autoptr(GPtrArray) typed = g_ptr_array_new_with_free_func(g_free);
    Formulas formulas = {digest_random(16), typed};
    g_autoptr(GString) rest = take_formulas_out(text, &formulas);
    g_autofree char *html = render(rest, address);
    return g_string_free_to_bytes(put_formulas_back(html, &formulas));
}
