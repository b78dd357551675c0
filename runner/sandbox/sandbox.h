/* Running untrusted programs under limits.
 *
 * sandbox_setup builds a box for one submission: fresh namespaces whose read-only root holds the system's /usr, a
 * few devices, /proc, the setting box_folders and the caller's binds. The box's pid 1 is a small static program, the
 * zygote, which has loaded the system-call filter. Each sandbox_run asks it, over a socket, to start one program with
 * an empty /tmp; when that program ends, it kills and reaps whatever is left and reports. Meanwhile the calling thread
 * drains the program's output and watches its time and memory. When the socket closes, for whatever reason, the box
 * dies.
 *
 * A Sandbox is used by one thread at a time; a process may have many. A compiler and its program can take turns in
 * one, with a setup each (a few milliseconds). Give a checker or an interactor a Sandbox of its own.
 *
 * A false return is a fault of the sandbox or the machine, never the program's, and the Sandbox stays usable.
 * Durations are microseconds and sizes bytes. Descriptors stay the caller's; 0 or -1 means none. */
#pragma once

#include "grader/base/settings.h"

/* The only writable folder: in memory, empty at the start of each run, and the default working directory. */
#define SANDBOX_SCRATCH "/tmp"
#define SANDBOX_USER "box" /* the name of the user that programs run as */
#define SANDBOX_NO_ADDRESS_CAP (-1)
#define SANDBOX_MAX_GROUP 17 /* programs that run together */

typedef struct Sandbox Sandbox;

/* A host file or folder, shown read-only. It and its contents must be readable by "others" (0755, 0644), since a
 * root's programs run as another user; its parents need not be. */
typedef struct {
    const char *host;
    const char *path; /* absolute, and not within another bind or the scratch folder. NULL: the same as `host`. */
    const char *text; /* instead of `host`: the content of a small file */
} SandboxBind;

/* Content for a program, which only ever gets a copy: `bytes`, or else all of the regular file `fd`, or else empty. */
typedef struct {
    GBytes *bytes;
    int fd;
} SandboxData;

/* Put in the scratch folder before a run, with its parents. A name that ends in "/" makes an empty folder. */
typedef struct {
    const char *name;
    SandboxData data;
} SandboxFile;

typedef struct {
    gint64 cpu;    /* user plus system, all threads and processes */
    gint64 wall;   /* time spent waiting for a processor does not count */
    gint64 memory; /* the stack may take all of it */
    /* Only without cgroups: address space is capped at memory plus this, unless it is SANDBOX_NO_ADDRESS_CAP.
     * Resident memory is watched too, so a generous figure (1 GiB) turns refused allocations into memory hits. */
    gint64 address_headroom;
    gint64 processes;   /* threads count */
    gint64 output;      /* more than this on stdout stops the program */
    gint64 errors;      /* more than this on stderr is dropped... */
    gint64 last_errors; /* ...but for this much at its end */
    gint64 file_size;   /* of any one file that it writes */
    gint64 scratch; /* room in the scratch folder, besides `files`. With cgroups, what it writes counts as memory. */
} SandboxLimits;

/* Lets a program be forked from an interpreter that has already started; zygote/warm.c says what that must do. If it
 * cannot be, or if the fork comes close to a limit, the program is started afresh, and so are the later ones. */
typedef struct {
    size_t words;       /* how many of argv start the interpreter and name the program; 0 for no warm start */
    const char *hidden; /* the bound folder of the program's files, which the interpreter does not see as it starts */
    const char *hint;   /* for the interpreter, as the variable WARM_START */
} SandboxWarmStart;

typedef struct {
    const char *const *argv; /* argv[0] is a path in the box; PATH is not searched */
    const char *const *env;  /* all of it; NULL for none */
    const char *cwd;         /* NULL for the scratch folder */
    SandboxData input;       /* stdin, as a seekable file */
    int output_fd;           /* stdout is written here; if none, it is kept in the report */
    bool merge_output;       /* stdout goes with stderr instead, as suits a compiler */
    bool probes_network;     /* opening a network socket fails, but is not held against it (the JVM tries one) */
    const SandboxFile *files;
    size_t file_count;
    SandboxLimits limits;
    const char *const *fifos; /* in a group: the host's paths of those that it opens; or NULL */
    SandboxWarmStart warm;    /* only for sandbox_run, without `cwd`. An `output_fd` must be an empty regular file. */

    /* Optional. Called every few tens of milliseconds while it runs; false ends the run with ERROR_CANCELLED. */
    bool (*tick)(void *data);
    void *data;
} SandboxRun;

/* What stopped a program, or what it was found to have passed. Of several, the last in this list is reported. */
typedef enum {
    SANDBOX_HIT_NOTHING, /* it ended by itself: see exit_code and signal */
    SANDBOX_HIT_WALL,
    SANDBOX_HIT_CPU,
    SANDBOX_HIT_MEMORY,
    SANDBOX_HIT_FILE_SIZE,
    SANDBOX_HIT_OUTPUT,
    SANDBOX_HIT_FORBIDDEN_CALL,
} SandboxHit;

typedef struct {
    SandboxHit hit;
    int exit_code, signal; /* signal is 0 if it exited */
    char call[32];         /* the forbidden call's name, or "" */
    gint64 user, sys, wall;
    gint64 memory;      /* peak resident size; at least the limit after SANDBOX_HIT_MEMORY */
    gint64 output_size; /* at most limits.output */
    GBytes *output;     /* empty if it went elsewhere */
    GBytes *errors;
    bool ended_first; /* of a pair or a group */
} SandboxReport;

void sandbox_report_clear(SandboxReport *report);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SandboxReport, sandbox_report_clear)

/* A process whose children will have sandboxes calls this before it forks any: under cgroup v2 it must move to a
 * leaf of its group while it is alone there. For any other process sandbox_new does it. */
void sandbox_claim_cgroup(const Settings *settings);

/* Starts with no binds. Fails, saying why and how to mend it, if this machine cannot isolate programs. */
Sandbox *sandbox_new(const Settings *settings, GError **error);
void sandbox_free(Sandbox *sandbox);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sandbox, sandbox_free)

/* Whether address_headroom applies, which it does where there are no cgroups. */
bool sandbox_caps_addresses(const Sandbox *sandbox);

/* Replaces the box with a new one that shows these binds. Binding a system folder such as /usr/lib is harmless. */
bool sandbox_setup(Sandbox *sandbox, const SandboxBind *binds, size_t count, GError **error);

/* The same, but the box is built by the first run, which alone knows whether it needs a warm start. */
bool sandbox_plan(Sandbox *sandbox, const SandboxBind *binds, size_t count, GError **error);

/* Runs one program to its end. A program that cannot be started is a fault. `report` is overwritten. */
bool sandbox_run(Sandbox *sandbox, const SandboxRun *run, SandboxReport *report, GError **error);

/* Runs two programs, each one's stdout a direct pipe to the other's stdin, until both have ended. Neither sees the
 * end of its input before the other has closed its stdout and waits, or is recorded as having ended first. Neither gets
 * SIGPIPE: what it writes after the other has ended is dropped, and only that counts against limits.output. */
bool sandbox_run_pair(Sandbox *const sandboxes[2], const SandboxRun runs[2], SandboxReport reports[2], GError **error);

/* Runs several programs at once, each with its own streams, until all have ended. They talk through FIFOs that the
 * caller has bound. Once a program has ended, nobody is left waiting for it to open one of its `fifos`. */
bool sandbox_run_group(Sandbox *const *sandboxes, const SandboxRun *runs, SandboxReport *reports, size_t count,
                       GError **error);

/* What the last run left in the scratch folder, until the next run or setup. Names are relative to it. Links are
 * never followed, and anything but a regular file or a folder counts as absent.
 *
 * sandbox_read gives a file's first `limit` bytes, or NULL if there is no such file. sandbox_export copies what is
 * in a folder ("." for all) into the existing host folder `to`, which is then fit to be bound. It fails with
 * ERROR_TOO_BIG past `limit` bytes in all, and with ERROR_NOT_FOUND if there is no such folder. */
GBytes *sandbox_read(Sandbox *sandbox, const char *name, gint64 limit);
bool sandbox_export(Sandbox *sandbox, const char *folder, const char *to, gint64 limit, GError **error);

/* For `gradefs doctor`: what this machine enforces, found by trying. */
typedef struct {
    const char *topic; /* "isolation", "cgroups" or "stack" */
    bool ok;
    bool essential; /* if it is not ok, nothing can be judged */
    char *detail;   /* what is enforced, or what is missing and how to mend it */
} SandboxFinding;

/* An array of SandboxFinding pointers, which it owns. */
GPtrArray *sandbox_probe(const Settings *settings);
