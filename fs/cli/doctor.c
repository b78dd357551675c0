/* gradefs doctor: what this machine enforces, what it can mount and which languages it has, each found by trying. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "fs/cli/cli.h"
#include "fs/fuse/mountpoint.h"
#include "fs/fuse/session.h"
#include "grader/base/file.h"
#include "grader/replica/litestream.h"
#include "grader/score/verdict.h"
#include "runner/build/compiler.h"
#include "runner/build/toolchain.h"
#include "runner/report/table.h"
#include "runner/suites/harness.h"

static void add_finding(Table *table, const char *topic, bool ok, bool essential, const char *detail)
{
    table_add(table, "  %s", topic);
    if (ok)
        table_add_coloured(table, VERDICT_AC, "ok");
    else
        table_add_coloured(table, essential ? VERDICT_JE : VERDICT_PA, essential ? "FAILED" : "missing");
    table_add(table, "%s", detail);
    table_end_row(table);
}

static Table *section_new(const char *heading)
{
    puts(heading);
    return table_new("", cli_has_colour(STDOUT_FILENO));
}

static void section_print(const Table *table)
{
    g_autofree char *text = table_text(table);
    puts(text);
}

/* Each of these prints a section. Those that judging depends on return whether it can work. */

static bool show_sandbox(const Settings *settings)
{
    g_autoptr(Table) table = section_new("Sandbox");
    g_autoptr(GPtrArray) findings = sandbox_probe(settings);
    bool usable = true;
    for (guint i = 0; i < findings->len; i++) {
        const SandboxFinding *finding = findings->pdata[i];
        add_finding(table, finding->topic, finding->ok, finding->essential, finding->detail);
        usable = usable && (finding->ok || !finding->essential);
    }
    g_autoptr(GError) error = NULL;
    Compiler *compiler = compiler_new(settings, &error);
    add_finding(table, "cache", !error, true, error ? error->message : settings->cache);
    g_clear_pointer(&compiler, compiler_free);
    section_print(table);
    return usable && !error;
}

/* A folder that is missing is made for the trial, and removed again. */
static bool try_mount(const char *wanted, const Settings *settings, GError **error)
{
    bool is_new = !wanted || !g_file_test(wanted, G_FILE_TEST_EXISTS);
    g_autofree char *folder = wanted ? g_canonicalize_filename(wanted, NULL) : g_dir_make_tmp("gradefs-XXXXXX", error);
    if (!folder)
        return false;
    if (wanted && mountpoint_check(folder, NULL))
        return true;
    if (!mountpoint_prepare(folder, error))
        return false;
    bool mounted = session_try(folder, settings->allow_other, error);
    if (is_new && rmdir(folder) != 0)
        g_warning("Cannot remove %s: %s", folder, g_strerror(errno));
    return mounted;
}

static void show_mount(const char *mountpoint, const Settings *settings)
{
    g_autoptr(Table) table = section_new("Mount (judge, verify, batch and serve work without it)");
    g_auto(Fd) device = open("/dev/fuse", O_RDWR | O_CLOEXEC);
    g_autofree char *detail =
        device >= 0 ? g_strdup("it can be opened")
                    : g_strdup_printf("%s. %s", g_strerror(errno),
                                      errno == EACCES ? "As root: chmod 666 /dev/fuse"
                                                      : "As root: modprobe fuse. Start a container with --device "
                                                        "/dev/fuse --cap-add SYS_ADMIN.");
    add_finding(table, "/dev/fuse", device >= 0, false, detail);
    if (device >= 0) {
        g_autoptr(GError) error = NULL;
        bool mounted = try_mount(mountpoint, settings, &error);
        g_autofree char *good = g_strdup_printf("it works on %s", mountpoint ?: "a temporary folder");
        add_finding(table, "mounting", mounted, false, mounted ? good : error->message);
        if (mounted && !mountpoint && session_confinement())
            add_finding(table, "other folders", false, false, session_confinement());
    }
    section_print(table);
}

static void show_service_tools(const Settings *settings)
{
    g_autoptr(Table) table = section_new("Site and replica (only graders that use these need them)");
    bool has_katex = settings->katex && g_file_test(settings->katex, G_FILE_TEST_IS_DIR);
    add_finding(table, "KaTeX", has_katex, false,
                has_katex ? settings->katex : "Statements show formulas as text. On Debian: apt install libjs-katex");
    g_autoptr(GError) error = NULL;
    bool has_litestream = litestream_check_installed(&error);
    add_finding(table, "Litestream", has_litestream, false, has_litestream ? "it is installed" : error->message);
    section_print(table);
}

static char *describe(const Language *language)
{
    GString *text = g_string_new(language->name);
    for (char **extension = language->extensions; *extension; extension++)
        g_string_append_printf(text, "%s .%s", extension == language->extensions ? ", for" : "", *extension);
    const char *tool = *language->compile ?: *language->run;
    if (tool)
        g_string_append_printf(text, ": %s", tool);
    return g_string_free(text, FALSE);
}

static void show_languages(const Languages *languages)
{
    g_autoptr(Table) table = section_new("Languages (each id is a file extension too)");
    const GPtrArray *all = languages_all(languages);
    for (guint i = 0; i < all->len; i++) {
        const Language *language = all->pdata[i];
        g_autofree char *description = describe(language);
        if (!language->lack || *language->run)
            add_finding(table, language->id, !language->lack, false, language->lack ?: description);
    }
    section_print(table);
}

static void show_coursework_tools(void)
{
    g_autoptr(Table) table = section_new("Coursework (only projects and exercises that use these need them)");
    bool has_make = toolchain_has_make();
    add_finding(table, "make", has_make, false,
                has_make ? "it is installed" : "Install it (on Debian: apt install make).");
    for (SuiteKind kind = 0; kind < SUITE_KINDS; kind++) {
        const char *lack = harness_lack(kind);
        if (suite_need(kind))
            add_finding(table, suite_need(kind), !lack, false, lack ?: "it is installed");
    }
    section_print(table);
}

int cmd_doctor(int argc, char **argv)
{
    static const Usage USAGE = {
        .arguments = "[MNT]",
        .summary = "Says what this machine enforces, which languages it has, and how to mend what is missing.\n"
                   "It tries a mount on MNT, or on a temporary folder. Exits with 1 if nothing can be judged here.",
        .example = "gradefs doctor",
        .most = 1,
    };
    g_autoptr(GError) error = NULL;
    g_autoptr(Settings) settings = cli_parse(&USAGE, &argc, &argv, &error);
    g_autoptr(Languages) languages = settings ? languages_load(settings, &error) : NULL;
    if (!languages)
        return cli_fail(error);
    bool usable = show_sandbox(settings);
    show_mount(argc > 1 ? argv[1] : NULL, settings);
    show_languages(languages);
    show_coursework_tools();
    show_service_tools(settings);
    puts(usable ? "This machine can judge." : "This machine cannot judge until what FAILED is mended.");
    return usable ? 0 : EXIT_NEGATIVE;
}
