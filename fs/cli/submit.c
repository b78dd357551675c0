/* gradefs submit: on a mount the strict path, through a dot-name and a rename; to a URL, one request. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "fs/cli/cli.h"
#include "fs/cli/progress.h"
#include "fs/cli/reach.h"
#include "fs/tree/tree.h"
#include "grader/base/file.h"
#include "grader/base/text.h"
#include "grader/base/units.h"
#include "grader/files/gather.h"

#define MOST_BYTES (256 * MIB)
#define MOST_FILES 20000
#define CHUNK (256 * KIB)
#define INSTALL_PAUSE (100 * G_TIME_SPAN_MILLISECOND)

static char *read_line(Reach *reach, const char *folder, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return reach_read_line(reach, path, error);
}

/* A file past the grader's limit is staged as far as that, so that the rename is refused with the reason. */
static bool stage(const char *file, const char *staged, GError **error)
{
    g_auto(Fd) from = open(file, O_RDONLY | O_CLOEXEC);
    if (from < 0)
        return fail_errno(error, "Cannot read %s", file);
    g_auto(Fd) to = open(staged, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
    g_autofree char *buffer = g_malloc(CHUNK);
    ssize_t size = 0;
    while (to >= 0 && (size = read(from, buffer, CHUNK)) > 0)
        if (!fd_write_all(to, buffer, (size_t)size))
            return errno == EFBIG || fail_errno(error, "Cannot submit %s", file);
    return (to >= 0 && size == 0) || fail_errno(error, "Cannot %s %s", to < 0 ? "submit" : "read", file);
}

static bool stage_member(const NamedFile *file, const char *staged, GError **error)
{
    g_autofree char *path = g_build_filename(staged, file->name, NULL), *folder = g_path_get_dirname(path);
    if (g_mkdir_with_parents(folder, 0755) != 0)
        return fail_errno(error, "Cannot make %s", folder);
    g_auto(Fd) to = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
    if (to < 0 || !fd_write_all(to, g_bytes_get_data(file->content, NULL), g_bytes_get_size(file->content)))
        return fail_errno(error, "Cannot submit %s", file->name);
    return true;
}

/* Only what the grader would keep is copied. */
static FileSet *gather(const char *folder, const Settings *settings, GError **error)
{
    /* The grader's own limits are the ones that count, and they may be higher than this machine's. */
    Settings generous = *settings;
    generous.max_project = MAX(settings->max_project, MOST_BYTES);
    generous.max_project_files = MOST_FILES;
    FileSet *files = fileset_from_folder(folder, &generous, error);
    if (!files)
        g_prefix_error(error, "%s is refused: ", folder);
    return files;
}

static bool stage_folder(const char *folder, const char *staged, const Settings *settings, GError **error)
{
    g_autoptr(FileSet) files = gather(folder, settings, error);
    if (!files)
        return false;
    for (size_t i = 0; i < fileset_count(files); i++)
        if (!stage_member(fileset_at(files, i), staged, error))
            return false;
    return true;
}

static bool hand_in(Reach *reach, const char *staged, const char *name, GError **error)
{
    g_autofree char *target = g_build_filename(reach_mount(reach), "queue", "new", name, NULL);
    int status = 0;
    while ((status = rename(staged, target)) != 0 && errno == EBUSY)
        g_usleep(INSTALL_PAUSE);
    if (status == 0)
        return true;
    int cause = errno;
    /* This refusal alone is stored after the answer, and wait/ blocks until it is. */
    if (cause == EFBIG)
        g_free(read_line(reach, "wait", name, NULL));
    g_autofree char *reason = read_line(reach, "queue/rejected", name, NULL);
    errno = cause;
    if (!reason)
        return fail_errno(error, "Cannot submit %s", name);
    return fail(error, cause == ENOSPC || cause == EAGAIN || cause == EIO ? ERROR_BUSY : ERROR_INVALID,
                "%s is refused: %s", name, reason);
}

static bool send_whole(Reach *reach, const char *file, const char *name, const Settings *settings, GError **error)
{
    bool is_folder = g_file_test(file, G_FILE_TEST_IS_DIR);
    g_autoptr(FileSet) files = is_folder ? gather(file, settings, error) : NULL;
    if (is_folder && !files)
        return false;
    g_autoptr(GBytes) content = is_folder ? fileset_encode(files, error) : file_read(file, MOST_BYTES, error);
    if (!content)
        return false;
    g_autofree char *path = g_build_filename("queue", "new", name, NULL);
    if (reach_write(reach, path, content, is_folder, error))
        return true;
    g_prefix_error(error,
                   error_code(*error) == ERROR_UNREACHABLE ? "%s may not have arrived: " : "%s is refused: ", name);
    return false;
}

static bool submit(Reach *reach, const char *file, const char *name, const Settings *settings, GError **error)
{
    if (tree_stages(name))
        return fail(error, ERROR_INVALID, "%s is named like an editor's or a tool's own file. Rename it.", name);
    if (!reach_mount(reach))
        return send_whole(reach, file, name, settings, error);
    bool is_folder = g_file_test(file, G_FILE_TEST_IS_DIR);
    g_autofree char *staged = g_strdup_printf("%s/queue/%s/.submit-%d-%08x", reach_mount(reach),
                                              is_folder ? "tmp" : "new", getpid(), g_random_int());
    bool is_staged = is_folder ? stage_folder(file, staged, settings, error) : stage(file, staged, error);
    if (is_staged && hand_in(reach, staged, name, error))
        return true;
    g_autoptr(GError) leftover = NULL;
    if (is_folder && !file_remove_tree(staged, &leftover))
        g_warning("%s", leftover->message);
    if (!is_folder && unlink(staged) != 0 && errno != ENOENT && errno != EHOSTUNREACH)
        g_warning("Cannot remove %s: %s", staged, g_strerror(errno));
    return false;
}

static char *name_for(const char *file, const char *problem)
{
    g_autofree char *whole = g_canonicalize_filename(file, NULL), *base = g_path_get_basename(whole);
    if (g_strcmp0(base, problem) == 0)
        return g_steal_pointer(&base);
    g_autofree char *prefix = problem ? g_strconcat(problem, ".", NULL) : g_strdup("");
    return g_strconcat(g_str_has_prefix(base, prefix) ? "" : prefix, base, NULL);
}

static void print_row(const char *name, const char *text)
{
    g_autofree char *shown = text_visible(name, -1), *line = text_visible(text, -1);
    printf("%s: %s\n", shown, line);
    fflush(stdout);
}

/* The run is accepted and goes on waiting, as a runner may join. An older grader has no such path, and says nothing. */
static void warn_if_stranded(Reach *reach, const char *name)
{
    static const char WAITING[] = "waiting: ";
    g_autofree char *folder = g_build_filename("runs", name, NULL);
    g_autofree char *state = read_line(reach, folder, "state", NULL);
    if (state && g_str_has_prefix(state, WAITING))
        g_warning("%s is accepted, but %s. It waits until a runner that can grade it joins.", name,
                  state + strlen(WAITING));
}

/* Returns the exit status. `names` gets those that were accepted. */
static int submit_all(Reach *reach, char **files, const char *problem, const Settings *settings, bool quiet,
                      GPtrArray *names)
{
    g_autoptr(Progress) progress = progress_new("Submitted", g_strv_length(files));
    g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    int status = 0;
    for (; *files; files++) {
        g_autofree char *name = name_for(*files, problem);
        g_autoptr(GError) error = NULL;
        if (!g_hash_table_add(taken, g_strdup(name)))
            fail(&error, ERROR_INVALID, "%s would replace another file named %s. Rename one of them.", *files, name);
        else if (submit(reach, *files, name, settings, &error))
            g_ptr_array_add(names, g_strdup(name));
        progress_hide(progress);
        int failure = error ? cli_fail(error) : 0;
        status = MAX(status, failure);
        if (!error && !quiet)
            print_row(name, "submitted");
        if (!error)
            warn_if_stranded(reach, name);
        progress_step(progress);
    }
    return status;
}

static int await_all(Reach *reach, const GPtrArray *names)
{
    g_autoptr(Progress) progress = progress_new("Graded", names->len);
    int status = 0;
    for (guint i = 0; i < names->len; i++) {
        g_autoptr(GError) error = NULL;
        g_autofree char *line = read_line(reach, "wait", names->pdata[i], &error);
        progress_hide(progress);
        if (!line)
            return cli_fail(error);
        print_row(names->pdata[i], line);
        status = g_str_has_prefix(line, "JE ") ? EXIT_OTHER : status;
        progress_step(progress);
    }
    return status;
}

int cmd_submit(int argc, char **argv)
{
    gboolean wait = FALSE;
    g_autofree char *problem = NULL, *contest = NULL;
    g_auto(ReachLogin) login = {0};
    const GOptionEntry options[] = {
        {"wait", 'w', 0, G_OPTION_ARG_NONE, &wait, "Wait for the verdicts, and print them"},
        {"problem", 'p', 0, G_OPTION_ARG_FILENAME, &problem, "Put \"ALIAS.\" before names that lack it", "ALIAS"},
        {"contest", 0, 0, G_OPTION_ARG_FILENAME, &contest, "Submit in this contest or homework", "ID"},
        reach_user_option(&login),
        reach_authority_option(&login),
        {NULL},
    };
    const Usage usage = {
        "MNT-OR-URL FILE...",
        "Submits files named PROBLEM[.LABEL].EXT, and projects: a .zip, a .tar.gz, or a folder named PROBLEM[.LABEL].\n"
        "Each is on the grader's disk, or refused with the reason, before the next is sent.",
        "gradefs submit /tmp/g sum.alice.c --wait\n  gradefs submit /tmp/g --problem sum homework/*.py --wait\n"
        "  gradefs submit https://judge.example.org --user ana --contest final A.cpp --wait",
        2,
        -1,
        options,
        (const char *const[]){"certs", NULL},
    };
    g_autoptr(GError) error = NULL;
    g_autoptr(Settings) settings = cli_parse(&usage, &argc, &argv, &error);
    g_autoptr(Reach) reach = settings ? reach_open(argv[1], &login, settings, &error) : NULL;
    if (!reach || (contest && !reach_enter_contest(reach, contest, &error)))
        return cli_fail(error);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    int submitted = submit_all(reach, argv + 2, problem, settings, wait, names);
    int graded = wait ? await_all(reach, names) : 0;
    return MAX(submitted, graded);
}
