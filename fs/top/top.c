/* The loop of the live view: samples, keys and signals in, frames out. */
#include "fs/top/top.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "fs/top/frame.h"
#include "fs/top/screen.h"
#include "grader/base/error.h"
#include "grader/base/file.h"

/* How long a sample may take before the view says so, and before quitting stops waiting for it. */
#define SILENCE (3 * G_TIME_SPAN_SECOND)
#define PARTING_MS 500

typedef struct {
    Feed *feed;
    gint64 interval;
    bool colour;
    Screen screen;
    Summary summary;
    int signals;

    /* While there is a sampler, the feed, `sample` and `failure` are its own. It ends by making `sampled` readable. */
    GThread *sampler;
    int sampled;
    gint64 asked_at;
    Sample *sample;
    GError *failure;
    char *trouble;
} Live;

static bool first_sample(Feed *feed, Summary *summary, GError **error)
{
    g_autoptr(Sample) sample = feed_sample(feed, error);
    if (sample)
        summary_add(summary, sample);
    return sample;
}

bool top_once(Feed *feed, GError **error)
{
    g_auto(Summary) summary = {0};
    if (!first_sample(feed, &summary, error))
        return false;
    g_autofree char *text = frame_text(&(Frame){feed_place(feed)}, &summary);
    fputs(text, stdout);
    return true;
}

static void *take_sample(void *data)
{
    Live *live = data;
    live->sample = feed_sample(live->feed, &live->failure);
    if (eventfd_write(live->sampled, 1) != 0)
        g_critical("Cannot wake the view: %s", g_strerror(errno));
    return NULL;
}

static void collect_sample(Live *live)
{
    eventfd_t count = 0;
    if (eventfd_read(live->sampled, &count) != 0)
        return;
    g_thread_join(g_steal_pointer(&live->sampler));
    g_autoptr(Sample) sample = g_steal_pointer(&live->sample);
    g_autoptr(GError) failure = g_steal_pointer(&live->failure);
    g_free(live->trouble);
    live->trouble = failure ? g_strconcat("Out of date. ", failure->message, NULL) : NULL;
    if (sample)
        summary_add(&live->summary, sample);
}

static bool draw(const Live *live)
{
    bool silent = live->sampler && g_get_monotonic_time() - live->asked_at > SILENCE;
    Frame frame = {feed_place(live->feed), silent ? "Out of date. The grader does not answer." : live->trouble,
                   live->colour};
    screen_size(&frame.columns, &frame.rows);
    g_autofree char *text = frame_text(&frame, &live->summary);
    return screen_show(text, frame.columns, frame.rows);
}

/* These two say whether to go on. */
static bool obey_key(void)
{
    char key = 0;
    return read(STDIN_FILENO, &key, 1) == 1 && g_ascii_tolower(key) != 'q';
}

static bool obey_signal(Live *live, GError **error)
{
    struct signalfd_siginfo info;
    if (read(live->signals, &info, sizeof info) != sizeof info)
        return fail_errno(error, "Cannot read a signal");
    if (info.ssi_signo != SIGTSTP)
        return info.ssi_signo == SIGWINCH;
    screen_leave(&live->screen);
    if (raise(SIGSTOP) != 0)
        return fail_errno(error, "Cannot suspend");
    return screen_enter(&live->screen, error);
}

static bool await_news(Live *live, GError **error)
{
    gint64 now = g_get_monotonic_time();
    if (!live->sampler && now - live->asked_at >= live->interval) {
        live->asked_at = now;
        live->sampler = g_thread_new("sampler", take_sample, live);
    }
    gint64 pause = MIN(G_TIME_SPAN_SECOND, live->sampler ? G_MAXINT64 : live->interval - (now - live->asked_at));
    struct pollfd news[] = {
        {live->sampled, POLLIN}, {live->signals, POLLIN}, {live->screen.has_keys ? STDIN_FILENO : -1, POLLIN}};
    if (poll(news, G_N_ELEMENTS(news), (int)(pause / G_TIME_SPAN_MILLISECOND) + 1) < 0 && errno != EINTR)
        return fail_errno(error, "Cannot wait for the terminal");
    if (news[0].revents)
        collect_sample(live);
    return (!news[1].revents || obey_signal(live, error)) && (!news[2].revents || obey_key());
}

static bool listen_for_news(Live *live, GError **error)
{
    static const int SIGNALS[] = {SIGWINCH, SIGTSTP, SIGINT, SIGQUIT, SIGTERM, SIGHUP};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < G_N_ELEMENTS(SIGNALS); i++)
        sigaddset(&set, SIGNALS[i]);
    live->signals = signalfd(-1, &set, SFD_CLOEXEC);
    live->sampled = eventfd(0, EFD_CLOEXEC);
    if (live->signals < 0 || live->sampled < 0 || sigprocmask(SIG_BLOCK, &set, NULL) != 0)
        return fail_errno(error, "Cannot listen for signals");
    return true;
}

/* Nothing but the end of the process frees a thread that reads from a frozen mount. */
static void live_clear(Live *live)
{
    if (live->sampler && poll(&(struct pollfd){live->sampled, POLLIN}, 1, PARTING_MS) <= 0)
        _exit(0);
    if (live->sampler)
        collect_sample(live);
    summary_clear(&live->summary);
    g_free(live->trouble);
    fd_clear(&live->signals);
    fd_clear(&live->sampled);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Live, live_clear)

bool top_live(Feed *feed, gint64 interval, bool colour, GError **error)
{
    g_auto(Live) live = {feed, interval, colour, .signals = -1, .sampled = -1, .asked_at = g_get_monotonic_time()};
    if (!first_sample(feed, &live.summary, error) || !listen_for_news(&live, error))
        return false;
    bool going = screen_enter(&live.screen, error);
    while (going)
        going = draw(&live) && await_news(&live, error);
    screen_leave(&live.screen);
    return !*error;
}
