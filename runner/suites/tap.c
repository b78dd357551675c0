/* Reading TAP, the Test Anything Protocol: "ok 1 - name" and "not ok 2 - name", with a plan such as "1..2".
 * A test goes by its name, or by its number if it has none. Lines that are not TAP are a program's own output. */
#include "runner/build/command.h"
#include "runner/suites/report.h"

typedef struct {
    TestReport *report;
    gint64 planned;   /* or -1 */
    gint64 number;    /* of the last test */
    bool disordered;  /* a number has come twice, or gone back */
    TestResult *last; /* the failed test that further lines explain, or NULL */
    GString *explanation;
} TapReader;

static void end_explanation(TapReader *reader)
{
    if (reader->last && reader->explanation->len > 0)
        reader->last->message = g_strchomp(g_strdup(reader->explanation->str));
    reader->last = NULL;
    g_string_truncate(reader->explanation, 0);
}

/* Cuts "# SKIP why" or "# TODO why" off a test's line, and returns it. */
static const char *cut_directive(char *text)
{
    for (char *mark = strchr(text, '#'); mark; mark = strchr(mark + 1, '#')) {
        const char *word = mark + 1 + strspn(mark + 1, " \t");
        bool is_escaped = mark > text && mark[-1] == '\\';
        bool is_directive = g_ascii_strncasecmp(word, "skip", 4) == 0 || g_ascii_strncasecmp(word, "todo", 4) == 0;
        if (is_directive && !is_escaped) {
            *mark = '\0';
            return word;
        }
    }
    return NULL;
}

/* `rest` is what follows "ok". */
static void read_test(TapReader *reader, bool is_ok, char *rest)
{
    end_explanation(reader);
    const char *directive = cut_directive(rest);
    rest = g_strstrip(rest);
    gint64 number = reader->number + 1;
    size_t digits = strspn(rest, "0123456789");
    if (digits > 0 && digits < 10 && strchr(" \t", rest[digits]))
        number = g_ascii_strtoll(rest, &rest, 10);
    reader->disordered |= number <= reader->number;
    reader->number = number;

    rest = g_strchug(rest);
    if (*rest == '-')
        rest = g_strchug(rest + 1);
    char *comment = strstr(rest, " # "); /* such as the time that it took */
    if (comment)
        *comment = '\0';
    g_autofree char *name = *rest ? g_strdup(rest) : g_strdup_printf("%" G_GINT64_FORMAT, number);
    bool passed = is_ok && !directive;
    TestResult *result = test_report_add(reader->report, name, passed ? VERDICT_AC : VERDICT_WA);
    result->skipped = directive != NULL;
    if (directive)
        g_string_append_printf(reader->explanation, "%s\n", directive);
    if (!passed)
        reader->last = result;
}

static bool starts_with_word(const char *line, const char *word)
{
    return g_str_has_prefix(line, word) && strchr(" \t", line[strlen(word)]);
}

static void read_line(TapReader *reader, char *line)
{
    if (starts_with_word(line, "ok"))
        read_test(reader, true, line + strlen("ok"));
    else if (starts_with_word(line, "not ok"))
        read_test(reader, false, line + strlen("not ok"));
    else if (g_str_has_prefix(line, "1..") && g_ascii_isdigit(line[3]))
        reader->planned = g_ascii_strtoll(line + 3, NULL, 10);
    else if (reader->last && (*line == '#' || *line == ' '))
        g_string_append_printf(reader->explanation, "%s\n", line + strspn(line, "# "));
}

TestReport *tap_read(GBytes *text)
{
    g_autoptr(GString) explanation = g_string_new(NULL);
    g_autoptr(TestReport) report = test_report_new();
    TapReader reader = {.report = report, .planned = -1, .explanation = explanation};
    g_autofree char *copy = bytes_text(text);
    char *rest = copy;
    /* A last line with no end may have been cut, and is not read. */
    for (char *line = strsep(&rest, "\n"); rest; line = strsep(&rest, "\n")) {
        if (g_str_has_prefix(line, "Bail out!")) {
            test_report_fault(report, "The tests gave up: %s", line);
            break;
        }
        read_line(&reader, g_strchomp(line));
    }
    end_explanation(&reader);

    guint count = report->tests->len;
    if (reader.disordered || (reader.planned >= 0 && count > reader.planned)) {
        TestReport *empty = test_report_new();
        test_report_fault(empty, "The report has tests out of order, or more than it plans. Does the program print "
                                 "lines that begin with \"ok\"?");
        return empty;
    }
    if (count == 0)
        test_report_fault(report, "No test was reported.");
    if (count < reader.planned)
        test_report_fault(report, "The report ends after %u of its %" G_GINT64_FORMAT " tests.", count, reader.planned);
    return g_steal_pointer(&report);
}
