/* runners/RUNNER/ID.ATTEMPT/: a claim, with its input, its checkpoints, its lease and its result. */
#include "fs/tree/node.h"
#include "grader/base/text.h"
#include "runner/worker/parts.h"

typedef struct {
    TreeHold hold;
    Core *core;
    gint64 attempt_id;
} Lock;

void claims_list(Place *place)
{
    for (GList *link = place->runner->claims.head; link; link = link->next) {
        const Claim *claim = link->data;
        if (!claim->lost)
            tree_add_entry(place->call, claim->name, true);
    }
    cursor_set(place, NULL);
}

bool claim_find(Place *place)
{
    g_autofree char *label = g_strndup(place->name, strcspn(place->name, "."));
    gint64 id = g_ascii_isdigit(*label) ? g_ascii_strtoll(label, NULL, 10) : core_run_by_label(place->core, label);
    Claim *claim = core_claim_of_run(place->core, id);
    if (!claim || claim->lost || claim->runner != place->runner || !g_str_equal(claim->name, place->name))
        return false;
    place->claim = claim;
    place->entry.run_id = claim->run_id;
    place->mtime = claim->started_at;
    return true;
}

void claim_move(Place *place, Place *target)
{
    const char *level = LEVEL_NAMES[place->claim->level];
    g_autofree char *origin = g_strconcat("queue/", level, "/", place->name, NULL);
    g_autofree char *high = g_strconcat("queue/high/", place->name, NULL);
    bool hasten = g_str_equal(place->call->target, high);
    if (hasten || g_str_equal(place->call->target, origin))
        claim_decline(place->core, place->claim, hasten, place_done, place->call);
    else
        place_refuse(place, ERROR_DENIED, "To give %s back, move it into queue/%s/ or queue/high/.", place->name,
                     level);
}

gint64 results_limit(Place *place)
{
    return core_settings(place->core)->max_results;
}

static bool find_input(Place *place)
{
    g_autoptr(Run) run = core_run_to_judge(place->core, place->claim->run_id);
    return run && disk_enter(place, run->version);
}

static void open_whole(Place *place)
{
    place_opened(place, WRITE_ON_CLOSE, results_limit(place));
}

static void write_result(Place *place)
{
    claim_finish(place->core, place->claim, place->call->data, place_done, place->call);
}

static bool has_refusal(Place *place)
{
    return place->claim->refusal;
}

static GBytes *refusal(Place *place)
{
    return text_bytes("%s\n", place->claim->refusal);
}

/* Parts */

static const json_t *stored_part(Place *place)
{
    g_autofree char *name = part_case_name(place->name);
    return name ? json_object_get(claim_parts(place->core, place->claim), name) : NULL;
}

static bool has_part(Place *place)
{
    return stored_part(place);
}

static GBytes *part(Place *place)
{
    return json_line(stored_part(place));
}

static void list_parts(Place *place)
{
    json_t *parts = claim_parts(place->core, place->claim);
    for (void *at = json_object_iter(parts); at; at = json_object_iter_next(parts, at)) {
        g_autofree char *name = part_file_name(json_object_iter_key(at));
        tree_add_entry(place->call, name, false);
    }
    cursor_set(place, NULL);
}

static void write_part(Place *place)
{
    g_autofree char *name = part_case_name(place->name);
    if (!name) {
        place_refuse(place, ERROR_INVALID, "A part is named CASE.json, with the case's name percent-encoded.");
        return;
    }
    claim_checkpoints(place->core, place->claim, name, place->call->data, place_done, place->call);
}

/* The lease */

static void renew(Place *place)
{
    claim_renew(place->core, place->claim);
    tree_finish(place->call);
}

static void open_lease(Place *place)
{
    claim_renew(place->core, place->claim);
    place_opened(place, WRITE_ON_FLUSH, results_limit(place));
}

static void unlock(TreeHold *hold, const GError *fault)
{
    g_autofree Lock *lock = (Lock *)hold;
    claim_lose(lock->core, lock->attempt_id, "The runner died, or let go of the lock on its lease.");
}

static void lock_lease(Place *place)
{
    if (place->claim->locked) {
        place_refuse(place, ERROR_BUSY, "Another process holds the lock on this lease.");
        return;
    }
    place->claim->locked = true;
    place->call->hold = g_memdup2(&(Lock){{unlock}, place->core, place->claim->attempt_id}, sizeof(Lock));
    renew(place);
}

/* logs.txt and files.zip */

static GBytes *artifact(Place *place)
{
    return g_bytes_ref(g_hash_table_lookup(place->claim->artifacts, place->name));
}

static bool has_artifact(Place *place)
{
    return g_hash_table_contains(place->claim->artifacts, place->name);
}

static void open_artifact(Place *place)
{
    place->call->data = place->exists ? artifact(place) : NULL;
    place_opened(place, WRITE_ON_FLUSH, results_limit(place));
}

static void write_artifact(Place *place)
{
    claim_attach(place->core, place->claim, place->name, place->call->data, &place->call->error);
    tree_finish(place->call);
}

static const Node PART_NODES[] = {
    {"*", TREE_FILE, .find = has_part, .content = part, .open = open_whole, .write = write_part},
    {NULL},
};

const Node CLAIM_NODES[] = {
    {"job.json", TREE_FILE, .content = run_job_text},
    {"source", TREE_FILE, .fetch = run_source, .size = run_source_size},
    {"input", TREE_FOLDER, .find = find_input, .children = DISK_NODES, .list = disk_list},
    {"parts", TREE_FOLDER, .steady = true, .children = PART_NODES, .list = list_parts, .staging_limit = results_limit},
    {"lease", TREE_FILE, .open = open_lease, .write = renew, .touch = renew, .lock = lock_lease},
    {"logs.txt", TREE_FILE, .find = has_artifact, .content = artifact, .open = open_artifact, .write = write_artifact},
    {"files.zip", TREE_FILE, .find = has_artifact, .content = artifact, .open = open_artifact, .write = write_artifact},
    {"result.json", TREE_FILE, .find = never, .open = open_whole, .write = write_result},
    {"rejected", TREE_FILE, .find = has_refusal, .content = refusal},
    {NULL},
};
