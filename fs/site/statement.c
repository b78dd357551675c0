/* /site/statement/PATH: a problem's Markdown, as HTML. */
#include "fs/site/internal.h"
#include "fs/site/markdown.h"
#include "fs/web/errand.h"
#include "fs/web/wire.h"
#include "grader/base/units.h"

#define MAX_STATEMENT MIB

typedef struct {
    Errand errand;
    GBytes *markdown, *html;
} StatementRequest;

static void clear(Errand *errand)
{
    StatementRequest *asked = (StatementRequest *)errand;
    g_clear_pointer(&asked->markdown, g_bytes_unref);
    g_clear_pointer(&asked->html, g_bytes_unref);
}

static void render(Errand *errand)
{
    StatementRequest *asked = (StatementRequest *)errand;
    g_autofree char *path = g_uri_escape_string(http_wildcard(errand->request, 0), "/", FALSE);
    g_autofree char *address = g_strconcat(WIRE_PREFIX, path, NULL);
    asked->html = markdown_html(asked->markdown, address);
}

static void send_html(Errand *errand)
{
    http_add_header(errand->request, "Content-Security-Policy", "default-src 'none'; sandbox");
    http_reply(errand->request, 200, HTML_TYPE, ((StatementRequest *)errand)->html);
}

static void take_markdown(Errand *errand, TreeCall *call)
{
    ((StatementRequest *)errand)->markdown = g_steal_pointer(&call->data);
    errand_offload(errand, render, send_html);
}

void statement_send(HttpRequest *request, void *data)
{
    static const ErrandKind RENDERING = {sizeof(StatementRequest), clear};
    const WebSite *site = data;
    const char *path = http_wildcard(request, 0);
    /* Markdown can be written to take very long, so a submitter's own is never rendered. */
    if (!g_str_has_prefix(tree_within_contest(path), "problems/")) {
        http_reply_refusal(request, ERROR_INVALID, "Only a file below problems/ is a statement.");
        return;
    }
    errand_read(errand_new(&RENDERING, site->server, site->tree, request), path, MAX_STATEMENT, take_markdown);
}
