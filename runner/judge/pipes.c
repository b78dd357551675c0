/* Making a pair of FIFOs in the cache folder. */
#include "runner/judge/pipes.h"

#include <sys/stat.h>

#include "grader/base/error.h"

Pipes *pipes_new(const Settings *settings, GError **error)
{
    static const char *const NAMES[] = {"in", "out"};
    g_autoptr(Pipes) pipes = g_new0(Pipes, 1);
    pipes->stage = stage_new(settings->cache, error);
    if (!pipes->stage)
        return NULL;

    /* Each box has another user, so anyone may open the FIFOs. The folder above theirs keeps the host's users out. */
    pipes->folder = g_build_filename(pipes->stage->path, "pipes", NULL);
    if (chmod(pipes->stage->path, 0700) != 0 || mkdir(pipes->folder, 0755) != 0 || chmod(pipes->folder, 0755) != 0) {
        fail_errno(error, "Cannot make %s", pipes->folder);
        return NULL;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(NAMES); i++) {
        pipes->fifos[i] = g_build_filename(pipes->folder, NAMES[i], NULL);
        if (mkfifo(pipes->fifos[i], 0666) != 0 || chmod(pipes->fifos[i], 0666) != 0) {
            fail_errno(error, "Cannot make %s", pipes->fifos[i]);
            return NULL;
        }
    }
    return g_steal_pointer(&pipes);
}

void pipes_free(Pipes *pipes)
{
    g_clear_pointer(&pipes->stage, stage_free);
    g_free(pipes->folder);
    for (char **fifo = pipes->fifos; *fifo; fifo++)
        g_free(*fifo);
    g_free(pipes);
}
