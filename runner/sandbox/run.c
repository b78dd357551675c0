/* Starts programs, drains their output, enforces their limits, and says how they ended. */
#include "runner/sandbox/run.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include "grader/base/error.h"
#include "runner/sandbox/filter.h"
#include "runner/sandbox/scratch.h"
#include "runner/sandbox/usage.h"

enum {
    TICK = 20 * 1000,      /* microseconds between looks at a running program */
    FIRST_TICK = 4 * 1000, /* the first looks come sooner, so that a short sleep is seen too */
    PIPE_SIZE = 64 * 1024,
    MOST_WALL_LIMITS = 10, /* that a program lasts, however loaded the machine */
};

/* A pipe from a program. What is past `limit` is counted and dropped, but for the last `tail` bytes. */
typedef struct {
    Fd reader, writer;
    bool to_peer; /* the other program reads it, not we */
    gint64 size, limit, tail;
    int fd;        /* where it goes, if positive */
    GString *kept; /* otherwise */
} Stream;

typedef struct {
    Box *box;
    const SandboxRun *run;
    SandboxReport *report;
    Stream output, errors;
    RunUsage usage;
    bool ended;
} WatchedProgram;

typedef struct {
    WatchedProgram programs[SANDBOX_MAX_GROUP];
    size_t count, running;
    bool is_pair;
    gint64 started, last_tick, next_tick; /* monotonic, in microseconds */
    gint64 watched;                       /* microseconds passed, less any that this thread was itself held up for */
    gint64 asleep;                        /* the part of those in which no program had work to do */
    bool found_full;                      /* since the last tick, a program may have been waiting for us to read */
} RunWatch;

static Stream stream_new(gint64 limit, gint64 tail, int fd)
{
    return (Stream){.reader = -1, .writer = -1, .limit = limit, .tail = tail, .fd = fd, .kept = g_string_new(NULL)};
}

static void stream_clear(Stream *stream)
{
    fd_clear(&stream->reader);
    fd_clear(&stream->writer);
    if (stream->kept)
        g_string_free(stream->kept, TRUE);
}

/* The mode lets a program that is another user open /dev/stdout. */
static bool stream_open(Stream *stream, GError **error)
{
    int ends[2] = {-1, -1};
    bool made = pipe2(ends, O_CLOEXEC) == 0 && fchmod(ends[0], 0666) == 0;
    stream->reader = ends[0];
    stream->writer = ends[1];
    if (!made)
        return fail_errno(error, "Cannot make a pipe for the program");
    return true;
}

/* Drops what lies between the start and the tail, if that is more than `slack`. */
static void stream_trim(Stream *stream, gint64 slack)
{
    gint64 excess = (gint64)stream->kept->len - stream->limit - stream->tail;
    if (excess > slack)
        g_string_erase(stream->kept, stream->limit, excess);
}

/* Reads once from a pipe that is ready. */
static bool stream_drain(Stream *stream, RunWatch *watch, GError **error)
{
    char block[PIPE_SIZE];
    /* In case the program opened the pipe for reading, and has just emptied it. */
    ssize_t count = fcntl(stream->reader, F_SETFL, O_NONBLOCK) == 0 ? read(stream->reader, block, sizeof block) : -1;
    if (count < 0 && errno == EAGAIN)
        return true;
    if (count < 0)
        return fail_errno(error, "Cannot read the program's output");
    if (count == 0)
        fd_clear(&stream->reader);
    watch->found_full |= count > PIPE_SIZE / 2;
    size_t wanted = CLAMP(stream->limit - stream->size, 0, count);
    stream->size += count;
    if (stream->fd > 0) {
        if (!fd_write_all(stream->fd, block, wanted))
            return fail_errno(error, "Cannot save the program's output");
        return true;
    }
    g_string_append_len(stream->kept, block, stream->tail ? count : (gssize)wanted);
    stream_trim(stream, 4 * stream->tail);
    return true;
}

static void watch_clear(RunWatch *watch)
{
    for (WatchedProgram *program = watch->programs; program < watch->programs + watch->count; program++) {
        stream_clear(&program->output);
        stream_clear(&program->errors);
    }
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RunWatch, watch_clear)

static WatchedProgram *peer_of(RunWatch *watch, const WatchedProgram *program)
{
    return watch->is_pair ? &watch->programs[program == watch->programs] : NULL;
}

/* A warm parent is in the same group, and is the same user. */
static gint64 most_processes(const Box *box, const SandboxLimits *limits)
{
    return limits->processes + (box->warm.key != NULL);
}

static bool prepare(WatchedProgram *program, GError **error)
{
    const SandboxLimits *limits = &program->run->limits;
    Cgroup *group = program->box->group;
    if (!scratch_prepare(program->box, program->run, error))
        return false;
    if (group && !cgroup_limit(group, limits->memory, most_processes(program->box, limits), error))
        return false;
    if (!stream_open(&program->output, error))
        return false;
    return stream_open(&program->errors, error);
}

static int append_words(GString *packet, const char *const *words)
{
    int count = 0;
    for (; words && words[count]; count++)
        g_string_append_len(packet, words[count], strlen(words[count]) + 1);
    return count;
}

bool run_send_request(Box *box, RequestKind kind, const SandboxRun *run, int processor, const int streams[3],
                      GError **error)
{
    const SandboxLimits *limits = &run->limits;
    bool caps_addresses = !box->group && limits->address_headroom != SANDBOX_NO_ADDRESS_CAP;
    Request request = {
        .kind = kind,
        .processor = processor,
        .probes_network = run->probes_network,
        .cpu_seconds = limits->cpu / G_USEC_PER_SEC + 2, /* in case this thread is stopped */
        .address_space = caps_addresses ? limits->memory + limits->address_headroom : -1,
        .processes = most_processes(box, limits),
        .file_size = limits->file_size,
    };
    g_autoptr(GString) packet = g_string_new(NULL);
    append_words(packet, (const char *[]){run->cwd ? run->cwd : SANDBOX_SCRATCH, NULL});
    request.argument_count = append_words(packet, run->argv);
    request.variable_count = append_words(packet, run->env);
    if (packet->len > MAX_WORDS_SIZE || request.argument_count + request.variable_count > MAX_WORDS)
        return fail(error, ERROR_TOO_BIG, "The command %s has more than %d words or %d bytes, with its environment.",
                    run->argv[0], MAX_WORDS, MAX_WORDS_SIZE);
    g_string_prepend_len(packet, (const char *)&request, sizeof request);
    return box_send(box, packet->str, packet->len, streams, 3, error);
}

/* We keep a copy of each pipe's writing end until the program has ended. So its peer cannot react to the end before
 * we know of it. */
static bool start(WatchedProgram *program, const WatchedProgram *peer, int processor, GError **error)
{
    g_auto(Fd) input = peer ? -1 : scratch_seal_input(&program->run->input, error);
    const Stream *output = program->run->merge_output ? &program->errors : &program->output;
    const int streams[] = {peer ? peer->output.reader : input, output->writer, program->errors.writer};
    program->output.to_peer = peer != NULL;
    return streams[0] >= 0 && run_send_request(program->box, REQUEST_RUN, program->run, processor, streams, error);
}

static bool start_all(RunWatch *watch, GError **error)
{
    /* Programs that talk take turns, which is several times cheaper on one processor. */
    int processor = watch->count > 1 ? sched_getcpu() : -1;
    for (WatchedProgram *program = watch->programs; program < watch->programs + watch->count; program++) {
        if (!prepare(program, error))
            return false;
    }
    for (WatchedProgram *program = watch->programs; program < watch->programs + watch->count; program++) {
        if (!start(program, peer_of(watch, program), processor, error))
            return false;
    }
    watch->started = watch->last_tick = g_get_monotonic_time();
    watch->next_tick = watch->started + FIRST_TICK;
    return true;
}

/* Whether, at the last look, every program was waiting for something other than the machine or us. */
static bool all_asleep(const RunWatch *watch)
{
    for (const WatchedProgram *program = watch->programs; program < watch->programs + watch->count; program++)
        if (!program->ended && program->usage.active)
            return false;
    return !watch->found_full;
}

/* A look that comes very late means that this thread was starved or frozen, and the programs most likely with it. */
static gint64 seen_since_tick(const RunWatch *watch, gint64 now)
{
    return MIN(now - watch->last_tick, 2 * TICK);
}

/* The wall time that is the programs' own doing: what they computed, and what they were seen to sleep. */
static gint64 own_time(const RunWatch *watch, gint64 now)
{
    gint64 time = watch->asleep + (all_asleep(watch) ? seen_since_tick(watch, now) : 0);
    for (size_t i = 0; i < watch->count; i++)
        time += watch->programs[i].usage.cpu;
    return time;
}

static SandboxHit limit_passed(const WatchedProgram *program)
{
    const SandboxLimits *limits = &program->run->limits;
    if (program->output.size > limits->output)
        return SANDBOX_HIT_OUTPUT;
    if (program->usage.out_of_memory || program->usage.memory > limits->memory)
        return SANDBOX_HIT_MEMORY;
    return program->usage.cpu > limits->cpu ? SANDBOX_HIT_CPU : SANDBOX_HIT_NOTHING;
}

static bool stop_for(WatchedProgram *program, SandboxHit hit, GError **error)
{
    if (!hit || program->report->hit || program->ended)
        return true;
    program->report->hit = hit;
    return box_send(program->box, &(Request){REQUEST_STOP}, sizeof(Request), NULL, 0, error);
}

static bool enforce_wall(const RunWatch *watch, WatchedProgram *program, GError **error)
{
    if (program->ended || program->report->hit)
        return true;
    gint64 limit = program->run->limits.wall;
    gint64 passed = watch->last_tick - watch->started;
    if (MIN(passed, own_time(watch, watch->last_tick)) > limit)
        return stop_for(program, SANDBOX_HIT_WALL, error);
    if (watch->watched / MOST_WALL_LIMITS > limit)
        return fail(error, ERROR_FAILED,
                    "The machine is too busy: the program waited for a processor or a disk for %d times its wall "
                    "limit. Use fewer runners, and rejudge.",
                    MOST_WALL_LIMITS);
    return true;
}

/* Our copy of a pipe's writing end also hides that a program has closed its own. So put ours down, and take a new one
 * only if the program still has one. If it has none, its peer now reads the end of its input. */
static bool pass_on_close(Stream *output, GError **error)
{
    fd_clear(&output->writer);
    struct pollfd hang_up = {.fd = output->reader};
    if (TEMP_FAILURE_RETRY(poll(&hang_up, 1, 0)) < 0)
        return fail_errno(error, "Cannot look at the program's output");
    if (hang_up.revents & POLLHUP)
        return true;
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", output->reader);
    output->writer = open(path, O_WRONLY | O_CLOEXEC);
    if (output->writer < 0)
        return fail_errno(error, "Cannot open the program's output again");
    return true;
}

/* Only while both of a pair are alive and asleep, so that a crash is never taken for a close. */
static bool pass_on_closes(RunWatch *watch, GError **error)
{
    if (!watch->is_pair || watch->running < watch->count || !all_asleep(watch))
        return true;
    for (WatchedProgram *program = watch->programs; program < watch->programs + watch->count; program++)
        if (program->usage.present && program->output.writer >= 0 && !pass_on_close(&program->output, error))
            return false;
    return true;
}

/* Opening a FIFO waits until its other end is open. So do that, for a moment, in place of a program that has ended. */
static bool open_fifos_for(const WatchedProgram *program, GError **error)
{
    for (const char *const *path = program->run->fifos; path && *path; path++) {
        g_auto(Fd) fifo = open(*path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
        if (fifo < 0)
            return fail_errno(error, "Cannot open %s", *path);
    }
    return true;
}

static bool tick(RunWatch *watch, gint64 now, GError **error)
{
    for (WatchedProgram *program = watch->programs; program < watch->programs + watch->count; program++) {
        if (program->ended && !open_fifos_for(program, error))
            return false;
        if (program->ended)
            continue;
        if (program->run->tick && !program->run->tick(program->run->data))
            return fail(error, ERROR_CANCELLED, "The run was cancelled.");
        if (!usage_sample(program->box, &program->usage, error))
            return false;
    }
    gint64 seen = seen_since_tick(watch, now);
    watch->watched += seen;
    if (all_asleep(watch))
        watch->asleep += seen;
    if (!pass_on_closes(watch, error))
        return false;
    watch->last_tick = now;
    watch->next_tick = now + MIN(2 * (now - watch->started), TICK);
    watch->found_full = false;
    for (WatchedProgram *program = watch->programs; program < watch->programs + watch->count; program++) {
        if (!enforce_wall(watch, program, error))
            return false;
    }
    return true;
}

static SandboxHit hit_by_signal(int signal)
{
    static const SandboxHit HITS[NSIG] = {[SIGSYS] = SANDBOX_HIT_FORBIDDEN_CALL, [SIGXFSZ] = SANDBOX_HIT_FILE_SIZE};
    return signal < NSIG ? HITS[signal] : SANDBOX_HIT_NOTHING;
}

static bool take_reply(RunWatch *watch, WatchedProgram *program, GError **error)
{
    Reply reply;
    if (!box_receive(program->box, &reply, NULL, error) || !usage_settle(program->box, &reply, &program->usage, error))
        return false;
    SandboxReport *report = program->report;
    report->signal = WIFSIGNALED(reply.status) ? WTERMSIG(reply.status) : 0;
    report->exit_code = WIFEXITED(reply.status) ? WEXITSTATUS(reply.status) : 0;
    report->hit = MAX(report->hit, hit_by_signal(reply.call >= 0 ? SIGSYS : report->signal));
    if (report->hit == SANDBOX_HIT_FORBIDDEN_CALL)
        filter_name_call(reply.call, report->call, sizeof report->call);
    report->sys = reply.sys;
    report->user = program->usage.cpu - reply.sys;
    report->wall = MIN(reply.wall, own_time(watch, g_get_monotonic_time()));
    report->ended_first = watch->count > 1 && watch->running == watch->count;
    watch->running--;

    WatchedProgram *peer = peer_of(watch, program);
    if (peer && !peer->ended)
        peer->output.to_peer = false;
    program->ended = true;
    fd_clear(&program->output.writer);
    fd_clear(&program->errors.writer);
    return true;
}

/* A program's events are its zygote's socket and its two streams. */
typedef struct {
    struct pollfd reply, output, errors;
} Events;

static Events events_of(const WatchedProgram *program)
{
    return (Events){{program->ended ? -1 : program->box->socket, POLLIN},
                    {program->output.to_peer ? -1 : program->output.reader, POLLIN},
                    {program->errors.reader, POLLIN}};
}

static bool handle(RunWatch *watch, WatchedProgram *program, const Events *events, GError **error)
{
    if (events->output.revents && !stream_drain(&program->output, watch, error))
        return false;
    if (events->errors.revents && !stream_drain(&program->errors, watch, error))
        return false;
    if (events->reply.revents && !take_reply(watch, program, error))
        return false;
    return stop_for(program, limit_passed(program), error);
}

/* Until the programs have ended and their pipes are empty. It never waits for a pipe's end. */
static bool watch_all(RunWatch *watch, GError **error)
{
    for (;;) {
        Events events[SANDBOX_MAX_GROUP];
        for (size_t i = 0; i < watch->count; i++)
            events[i] = events_of(&watch->programs[i]);
        gint64 left = watch->running ? watch->next_tick - g_get_monotonic_time() : 0;
        int ready = poll((struct pollfd *)events, watch->count * 3, left > 0 ? left / 1000 + 1 : 0);
        if (ready < 0 && errno != EINTR)
            return fail_errno(error, "Cannot wait for the program");
        if (ready == 0 && !watch->running)
            return true;
        gint64 now = g_get_monotonic_time();
        if (watch->running && now >= watch->next_tick && !tick(watch, now, error))
            return false;
        for (size_t i = 0; i < watch->count; i++)
            if (!handle(watch, &watch->programs[i], &events[i], error))
                return false;
    }
}

static void finish_report(WatchedProgram *program)
{
    SandboxReport *report = program->report;
    const SandboxLimits *limits = &program->run->limits;
    report->hit = MAX(report->hit, limit_passed(program));
    report->memory = MAX(program->usage.memory, report->hit == SANDBOX_HIT_MEMORY ? limits->memory : 0);
    report->output_size = MIN(program->output.size, limits->output);
    report->output = g_string_free_to_bytes(g_steal_pointer(&program->output.kept));
    stream_trim(&program->errors, 0);
    report->errors = g_string_free_to_bytes(g_steal_pointer(&program->errors.kept));
}

bool run_programs(Box *const *boxes, const SandboxRun *runs, SandboxReport *reports, size_t count, bool is_pair,
                  GError **error)
{
    g_auto(RunWatch) watch = {.count = count, .running = count, .is_pair = is_pair};
    for (size_t i = 0; i < count; i++)
        watch.programs[i] =
            (WatchedProgram){boxes[i],
                             &runs[i],
                             &reports[i],
                             .usage.active = true,
                             .output = stream_new(is_pair ? 0 : runs[i].limits.output, 0, runs[i].output_fd),
                             .errors = stream_new(runs[i].limits.errors, runs[i].limits.last_errors, -1)};
    if (!start_all(&watch, error) || !watch_all(&watch, error))
        return false;
    for (size_t i = 0; i < count; i++)
        finish_report(&watch.programs[i]);
    return true;
}
