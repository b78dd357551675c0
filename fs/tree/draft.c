/* One file being written, from its opening to the moment when its bytes reach the tree. */
#include "fs/tree/draft.h"

#include "grader/core/request.h"

typedef struct {
    Drafts *drafts;
    bool truncate;
    DraftOpened opened;
    void *user;
} Opening;

Draft *draft_new(Drafts *drafts, TreeCall *opened)
{
    Draft *draft = g_rc_box_new(Draft);
    *draft = (Draft){drafts,
                     opened->caller,
                     g_strdup(opened->path),
                     .spool = spool_new(drafts->spool_folder),
                     .rule = opened->rule,
                     .limit = opened->limit,
                     .mtime = g_get_real_time(),
                     .touched = g_get_monotonic_time(),
                     .hold = g_steal_pointer(&opened->hold),
                     .usage = drafts_usage(drafts, &opened->caller)};
    if (tree_may_hold_passwords(draft->path))
        spool_keep_in_memory(draft->spool);
    drafts_count(draft, true);
    return draft;
}

Draft *draft_ref(Draft *draft)
{
    return g_rc_box_acquire(draft);
}

static void draft_clear(void *data)
{
    Draft *draft = data;
    drafts_count(draft, false);
    member_count(draft, false);
    member_refund(draft);
    g_clear_pointer(&draft->members, g_hash_table_unref);
    tree_release(&draft->hold, NULL);
    spool_free(draft->spool);
    g_clear_error(&draft->fault);
    g_free(draft->path);
}

void draft_unref(Draft *draft)
{
    g_rc_box_release_full(draft, draft_clear);
}

/* A member that is open outlives its folder. */
static void let_member_go(void *data)
{
    Draft *member = data;
    member->parent = NULL;
    draft_unref(member);
}

void draft_make_folder(Draft *draft)
{
    draft->members = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, let_member_go);
}

/* Whether the draft may grow to `size`. */
static bool may_change(Draft *draft, gint64 size, GError **error)
{
    if (draft->sealed)
        return fail(error, ERROR_DENIED, "The file has been handed in, and cannot change any more.");
    draft->mtime = g_get_real_time();
    draft->touched = g_get_monotonic_time();
    draft->dirty = true;
    if (size > draft->limit && !draft->is_litter)
        return request_too_big(tree_leaf(draft->path), draft->limit, error);
    return !draft->is_member || member_charge(draft, size, error);
}

/* A file that lost a write is never handed in. */
static bool spoil(Draft *draft, GError *cause, GError **error)
{
    if (!draft->fault && !draft->sealed)
        draft->fault = g_error_copy(cause);
    g_propagate_error(error, cause);
    return false;
}

static bool put(Draft *draft, gint64 offset, const void *data, size_t size, GError **error)
{
    GError *cause = NULL;
    gint64 end = offset > G_MAXINT64 - (gint64)size ? G_MAXINT64 : offset + (gint64)size;
    if (!may_change(draft, end, &cause))
        return spoil(draft, cause, error);
    if (!draft->hollow_size && !spool_write(draft->spool, offset, data, size, &cause))
        return spoil(draft, cause, error);
    return true;
}

bool draft_fill(Draft *draft, GBytes *content, GError **error)
{
    return put(draft, 0, g_bytes_get_data(content, NULL), g_bytes_get_size(content), error);
}

bool draft_resize(Draft *draft, gint64 size, GError **error)
{
    GError *cause = NULL;
    if (!may_change(draft, size, &cause))
        return spoil(draft, cause, error);
    if (draft->hollow_size)
        draft->hollow_size = size;
    else if (!spool_resize(draft->spool, size, &cause))
        return spoil(draft, cause, error);
    return true;
}

/* What an open without O_TRUNC starts from: the tree's content, or that of a drop which was just closed. */
static bool preload(Draft *draft, GBytes *present, GError **error)
{
    Draft *before = drafts_find(draft->drafts, &draft->caller, draft->path);
    g_autoptr(GBytes) content = before ? spool_bytes(before->spool, error) : present ? g_bytes_ref(present) : NULL;
    if (content ? !draft_fill(draft, content, error) : before != NULL)
        return false;
    draft->dirty = !content && draft->rule == WRITE_ON_CLOSE;
    return true;
}

static void tree_opened(TreeCall *call, void *user)
{
    g_autofree Opening *opening = user;
    Draft *draft = call->error ? NULL : draft_new(opening->drafts, call);
    if (draft && !opening->truncate && !preload(draft, call->data, &call->error))
        g_clear_pointer(&draft, draft_unref);
    if (draft) {
        draft->writers = 1;
        draft->dirty |= opening->truncate;
        if (draft->rule == WRITE_STAGED || draft->rule == WRITE_ON_CLOSE)
            drafts_name(draft);
    }
    opening->opened(draft, call->error, opening->user);
}

void draft_open(Drafts *drafts, const Caller *caller, const char *path, bool truncate, DraftOpened opened, void *user)
{
    Draft *present = truncate ? NULL : drafts_find(drafts, caller, path);
    g_autoptr(GError) error = NULL;
    if (present && !present->sealed) {
        present->writers++;
        opened(draft_ref(present), NULL, user);
    } else if (drafts_have_room(drafts, caller, path, &error)) {
        Opening *opening = g_memdup2(&(Opening){drafts, truncate, opened, user}, sizeof(Opening));
        tree_start(&drafts->tree, tree_call_new(TREE_OPEN, caller, path, tree_opened, opening));
    } else {
        opened(NULL, error, user);
    }
}

/* A name that only lingers has no age, so that rsync and cp -u never take it for up to date. */
TreeStat draft_stat(const Draft *draft)
{
    if (draft->members)
        return (TreeStat){TREE_FOLDER, .mtime = draft->mtime, .writable = true};
    return (TreeStat){TREE_RANGED, MAX(spool_size(draft->spool), draft->hollow_size),
                      .mtime = draft->linger ? 0 : draft->mtime, .writable = true, .is_link = draft->is_link};
}

GBytes *draft_read(Draft *draft, gint64 offset, size_t size, GError **error)
{
    return member_check_kept(draft, error) ? spool_read(draft->spool, offset, size, error) : NULL;
}

static TreeCall *write_call(Draft *draft, TreeDone done, void *user)
{
    return tree_call_new(TREE_WRITE, &draft->caller, draft->path, done, user);
}

static void send_or_finish(Draft *draft, TreeCall *call)
{
    if (call->data && !call->error)
        tree_start(draft->drafts->inner, call);
    else
        tree_finish(call);
}

/* Gives the call all that is buffered, and empties the buffer. */
static void take_lines(Draft *draft, TreeCall *call)
{
    call->data = spool_read(draft->spool, 0, (size_t)spool_size(draft->spool), &call->error);
    if (call->data)
        spool_resize(draft->spool, 0, &call->error);
}

static void write_lines(Draft *draft, const char *data, size_t size, TreeCall *call)
{
    const char *newline = memrchr(data, '\n', size);
    size_t whole = newline ? (size_t)(newline + 1 - data) : 0;
    if (whole && put(draft, spool_size(draft->spool), data, whole, &call->error))
        take_lines(draft, call);
    if (!call->error)
        put(draft, spool_size(draft->spool), data + whole, size - whole, &call->error);
}

void draft_write(Draft *draft, gint64 offset, const void *data, size_t size, TreeDone done, void *user)
{
    TreeCall *call = write_call(draft, done, user);
    if (draft->rule == WRITE_BY_LINE)
        write_lines(draft, data, size, call);
    else if (draft->rule == WRITE_BY_MESSAGE)
        put(draft, spool_size(draft->spool), data, size, &call->error);
    else
        put(draft, offset, data, size, &call->error);
    send_or_finish(draft, call);
}

void draft_flush(Draft *draft, bool (*dying)(void *user), TreeDone done, void *user)
{
    TreeCall *call = write_call(draft, done, user);
    gint64 size = spool_size(draft->spool);
    bool has_unsent = size && (draft->rule == WRITE_BY_LINE || draft->rule == WRITE_BY_MESSAGE);
    bool at_stake = draft->rule == WRITE_ON_CLOSE || has_unsent;
    if (at_stake && !draft->fault && !draft->sealed && dying(user))
        fail(&draft->fault, ERROR_INVALID,
             "The program that wrote it was killed or failed, so it may be cut short. Submit it again.");
    if (draft->fault)
        call->error = g_error_copy(draft->fault);
    else if (has_unsent)
        take_lines(draft, call);
    else if (draft->rule == WRITE_ON_FLUSH && draft->dirty)
        call->data = spool_read(draft->spool, 0, (size_t)size, &call->error);
    draft->dirty &= draft->rule != WRITE_ON_FLUSH;
    send_or_finish(draft, call);
}

static void committed(TreeCall *call, void *user)
{
    if (call->error)
        g_debug("%s was not taken: %s", call->path, call->error->message);
    ((Draft *)user)->drafts->commits--;
    draft_unref(user);
}

static void commit(Draft *draft)
{
    draft->sealed = true;
    bool wanted = draft->dirty && !draft->abandoned;
    GBytes *content = wanted && !draft->fault ? spool_bytes(draft->spool, &draft->fault) : NULL;
    if (!content) {
        tree_release(&draft->hold, wanted ? draft->fault : NULL);
        drafts_unname(draft);
        return;
    }
    TreeCall *call = write_call(draft, committed, draft_ref(draft));
    call->data = content;
    call->after_close = true;
    call->hold = g_steal_pointer(&draft->hold);
    drafts_linger(draft);
    draft->drafts->commits++;
    tree_start(draft->drafts->inner, call);
}

void draft_close(Draft *draft, bool abandon)
{
    draft->abandoned |= abandon;
    if (--draft->writers == 0 && draft->rule == WRITE_ON_CLOSE && !draft->sealed)
        commit(draft);
    draft_unref(draft);
}
