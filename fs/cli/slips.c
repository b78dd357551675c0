/* The slips, as HTML. It needs no closing tags, so the file is whole after each slip. */
#include "fs/cli/slips.h"

#include <errno.h>
#include <fcntl.h>

#include "grader/base/file.h"

static const char HEAD[] =
    "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n<title>Logins</title>\n<style>\n"
    "body { font: 12pt system-ui, sans-serif; display: grid; grid-template-columns: 1fr 1fr; margin: 0 }\n"
    "section { border: 1px dashed #888; padding: 6mm 8mm; break-inside: avoid; overflow-wrap: anywhere }\n"
    "h2 { font-size: 13pt; margin: 0 0 3mm }\n"
    "dl { display: grid; grid-template-columns: auto 1fr; gap: 1.5mm 5mm; margin: 0; align-items: baseline }\n"
    "dd { font: 13pt ui-monospace, monospace; margin: 0 }\n"
    "</style>\n<body>\n";

struct Slips {
    Fd fd;
    char *path;
    char *address_row;
};

static bool append(Slips *slips, const char *html, GError **error)
{
    return fd_write_all(slips->fd, html, strlen(html)) || fail_errno(error, "Cannot write %s", slips->path);
}

Slips *slips_open(const char *path, const char *address, GError **error)
{
    g_autoptr(Slips) slips = g_new(Slips, 1);
    *slips = (Slips){.path = g_strdup(path)};
    g_autofree char *valid = g_utf8_make_valid(address ?: "", -1);
    slips->address_row = address ? g_markup_printf_escaped("<dt>Site<dd>%s", valid) : g_strdup("");
    slips->fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (slips->fd < 0 && errno == EEXIST)
        fail(error, ERROR_INVALID, "%s is there already, and may be the only copy of its passwords. Name another.",
             path);
    else if (slips->fd < 0)
        fail_errno(error, "Cannot write %s", path);
    else if (append(slips, HEAD, error))
        return g_steal_pointer(&slips);
    return NULL;
}

void slips_free(Slips *slips)
{
    fd_clear(&slips->fd);
    g_free(slips->path);
    g_free(slips->address_row);
    g_free(slips);
}

bool slips_add(Slips *slips, const char *person, const char *name, const char *password, GError **error)
{
    g_autofree char *title = g_markup_escape_text(person ?: name, -1);
    g_autofree char *login = g_markup_printf_escaped("<dt>Name<dd>%s<dt>Password<dd>%s", name, password);
    g_autofree char *slip =
        g_strdup_printf("<section><h2>%s</h2><dl>%s%s</dl></section>\n", title, slips->address_row, login);
    return append(slips, slip, error);
}
