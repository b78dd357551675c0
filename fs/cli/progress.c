/* The progress line. */
#include "fs/cli/progress.h"

#include <stdio.h>
#include <unistd.h>

#include "fs/cli/cli.h"

#define ERASE "\r\033[K"
#define BAR "===================="
#define REDRAW_TIME (G_USEC_PER_SEC / 10)

struct Progress {
    const char *verb;
    gint64 total, done;
    gint64 started_at, drawn_at;
    bool enabled, shown;
};

static void draw(Progress *progress)
{
    gint64 now = g_get_monotonic_time();
    if (!progress->enabled || (progress->shown && now - progress->drawn_at < REDRAW_TIME))
        return;
    int width = sizeof BAR - 1;
    g_autoptr(GString) line = g_string_new(ERASE);
    g_string_append_printf(line, "[%-*.*s] %s %" G_GINT64_FORMAT " of %" G_GINT64_FORMAT, width,
                           (int)(width * progress->done / progress->total), BAR, progress->verb, progress->done,
                           progress->total);
    double spent = (double)(now - progress->started_at) / G_USEC_PER_SEC;
    if (progress->done > 0 && progress->done < progress->total && spent >= 1) {
        int left = (int)(spent / (double)progress->done * (double)(progress->total - progress->done)) + 1;
        g_string_append_printf(line, ", about %d:%02d left", left / 60, left % 60);
    }
    fflush(stdout);
    fputs(line->str, stderr);
    progress->shown = true;
    progress->drawn_at = now;
}

Progress *progress_new(const char *verb, gint64 total)
{
    Progress *progress = g_new(Progress, 1);
    *progress = (Progress){.verb = verb,
                           .total = total,
                           .started_at = g_get_monotonic_time(),
                           .enabled = total > 0 && cli_is_terminal(STDERR_FILENO)};
    draw(progress);
    return progress;
}

void progress_free(Progress *progress)
{
    progress_hide(progress);
    g_free(progress);
}

void progress_step(Progress *progress)
{
    progress->done++;
    draw(progress);
}

void progress_hide(Progress *progress)
{
    if (progress->shown)
        fputs(ERASE, stderr);
    progress->shown = false;
}
