/* Files of one JSON object a line. */
#include "runner/batch/lines.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "grader/base/error.h"
#include "grader/base/file.h"
#include "grader/base/text.h"
#include "grader/base/units.h"
#include "grader/store/atomic.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

/* Reads up to LF, CRLF or CR, or until the line passes the limit. False if the file has no more. */
static bool next_line(FILE *file, gint64 limit, GString *text)
{
    int c;
    g_string_truncate(text, 0);
    while ((c = getc_unlocked(file)) != EOF && c != '\n' && c != '\r' && (gint64)text->len <= limit)
        g_string_append_c(text, (char)c);
    if (c == '\r' && (c = getc_unlocked(file)) != '\n')
        ungetc(c, file);
    return !ferror(file) && (c != EOF || text->len > 0);
}

static Line trimmed(const GString *text)
{
    Line line = {.size = text->len};
    line.text = text_skip_bom(text->str, &line.size);
    for (; line.size > 0 && g_ascii_isspace(*line.text); line.size--)
        line.text++;
    while (line.size > 0 && g_ascii_isspace(line.text[line.size - 1]))
        line.size--;
    return line;
}

static bool visit_line(const GString *text, gint64 limit, LineVisit visit, void *data, GError **error)
{
    if (text_is_utf16(text->str, text->len))
        return fail(error, ERROR_INVALID, "The file is saved as UTF-16. Save it as UTF-8.");
    if ((gint64)text->len > limit) {
        g_autofree char *most = size_text(limit);
        return fail(error, ERROR_TOO_BIG, "It is longer than the limit of %s (the setting max_request).", most);
    }
    Line line = trimmed(text);
    if (line.size == 0)
        return true;
    g_autoptr(GError) cause = NULL;
    g_autoptr(json_t) object = line.object = exact_parse(line.text, line.size, "It", &cause);
    if (!object)
        return fail(error, ERROR_INVALID, "%s Write one whole object a line, in UTF-8.", cause->message);
    return visit(&line, data, error);
}

bool lines_read(const char *path, gint64 limit, LineVisit visit, void *data, GError **error)
{
    g_autoptr(FILE) file = fopen(path, "re");
    if (!file)
        return fail_errno(error, "Cannot read %s", path);
    g_autoptr(GString) text = g_string_new(NULL);
    for (gint64 number = 1; next_line(file, limit, text); number++) {
        if (!visit_line(text, limit, visit, data, error)) {
            g_prefix_error(error, "%s, line %" G_GINT64_FORMAT ": ", path, number);
            return false;
        }
    }
    if (ferror(file))
        return fail_errno(error, "Cannot read %s", path);
    return true;
}

/* How many bytes are in lines that ended; `whole` says whether the rest lacks only its newline. */
static size_t measure_ended(const char *text, size_t size, bool *whole)
{
    const char *newline = memrchr(text, '\n', size);
    size_t ended = newline ? (size_t)(newline + 1 - text) : 0, rest = size - ended;
    const char *tail = text_skip_bom(text + ended, &rest);
    g_autoptr(json_t) object = exact_parse(tail, rest, "", NULL);
    *whole = object != NULL;
    return ended;
}

static bool mend(const char *path, GError **error)
{
    g_autoptr(GMappedFile) book = g_mapped_file_new(path, FALSE, error);
    size_t size = book ? g_mapped_file_get_length(book) : 0;
    if (size == 0)
        return book != NULL;
    bool whole;
    size_t ended = measure_ended(g_mapped_file_get_contents(book), size, &whole);
    if (ended == size)
        return true;
    if (!whole)
        g_warning("The last line of %s was torn by a crash, and is dropped.", path);
    g_auto(Fd) fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (fd < 0)
        return fail_errno(error, "Cannot mend the last line of %s", path);
    bool changed = whole ? fd_write_all(fd, "\n", 1) : ftruncate(fd, (off_t)ended) == 0;
    if (!changed || fsync(fd) != 0)
        return fail_errno(error, "Cannot mend the last line of %s", path);
    return true;
}

static bool is_missing(const char *path)
{
    return access(path, F_OK) != 0 && errno == ENOENT;
}

bool book_read(const char *path, LineVisit visit, void *data, GError **error)
{
    if (is_missing(path))
        return true;
    if (!mend(path, error))
        return false;
    return lines_read(path, G_MAXINT64, visit, data, error);
}

bool book_append(const char *path, const json_t *object, GError **error)
{
    g_autoptr(GString) line = g_string_new(NULL);
    exact_print(line, object);
    g_string_append_c(line, '\n');
    bool is_new = is_missing(path);
    if (!is_new && !mend(path, error))
        return false;
    g_auto(Fd) fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
    if (fd < 0 || !fd_write_all(fd, line->str, line->len) || fsync(fd) != 0)
        return fail_errno(error, "Cannot append to %s", path);
    g_autofree char *folder = g_path_get_dirname(path);
    return !is_new || atomic_sync(folder, error);
}
