/* What is in a staged folder: finding it, the room that it takes, and packing it to be handed in.
 *
 * People copy a whole working folder, with its .git and its virtual environment, and that copy must not fail. So
 * members do not count against max_drops, and litter has room of its own. Litter past that room is written to nowhere,
 * since it would be left out anyway. */
#include <archive.h>
#include <archive_entry.h>

#include "fs/tree/draft.h"
#include "grader/base/text.h"
#include "grader/base/units.h"
#include "grader/files/litter.h"

/* For each user */
#define MAX_MEMBERS 200000
#define MAX_FULL_FOLDERS 4 /* times max_archive, in bytes */

#define MAX_DEPTH 128

bool path_is_member(const char *path)
{
    const char *below = tree_below_tmp(path);
    return below && strchr(below, '/');
}

Draft *member_find(Draft *folder, const char *below)
{
    g_auto(GStrv) names = g_strsplit(below, "/", -1);
    Draft *draft = folder;
    for (char **name = names; *name && draft; name++)
        draft = draft->members ? g_hash_table_lookup(draft->members, *name) : NULL;
    return draft;
}

static int depth_of(const char *path)
{
    int depth = 0;
    for (; *path; path++)
        depth += *path == '/';
    return depth;
}

static int height_of(const Draft *draft)
{
    if (!draft->members)
        return 0;
    int height = 0;
    GHashTableIter each;
    void *member = NULL;
    for (g_hash_table_iter_init(&each, draft->members); g_hash_table_iter_next(&each, NULL, &member);) {
        int below = 1 + height_of(member);
        height = MAX(height, below);
    }
    return height;
}

static bool check_depth(int depth, GError **error)
{
    if (depth > MAX_DEPTH)
        return fail(error, ERROR_TOO_BIG, "The folders are nested more than %d deep. Flatten them.", MAX_DEPTH);
    return true;
}

bool members_have_room(const DraftUsage *usage, const char *path, GError **error)
{
    if (usage->members >= MAX_MEMBERS)
        return fail(error, ERROR_BUSY, "Your folders in queue/tmp/ hold %d files. Submit or remove some.", MAX_MEMBERS);
    return check_depth(depth_of(path), error);
}

bool member_fits_at(const Draft *draft, const char *path, GError **error)
{
    return check_depth(depth_of(path) + height_of(draft), error);
}

void member_count(Draft *draft, bool is_member)
{
    draft->usage->members += (int)is_member - (int)draft->is_member;
    draft->is_member = is_member;
}

void member_attach(Draft *folder, Draft *draft)
{
    if (!draft->charged) {
        g_autofree char *above = g_path_get_dirname(strchr(tree_below_tmp(draft->path), '/') + 1);
        draft->is_litter = !g_str_equal(above, ".") && litter_is_folder(above);
    }
    member_count(draft, true);
    g_hash_table_insert(folder->members, g_strdup(tree_leaf(draft->path)), draft);
    draft->parent = folder;
    /* A folder that is being filled is not stale. */
    for (; folder; folder = folder->parent)
        folder->touched = g_get_monotonic_time();
}

void member_detach(Draft *draft)
{
    g_hash_table_remove(draft->parent->members, tree_leaf(draft->path));
}

static gint64 *room_used(const Draft *draft)
{
    return draft->is_litter ? &draft->usage->litter : &draft->usage->kept;
}

void member_refund(Draft *draft)
{
    *room_used(draft) -= draft->charged;
    draft->charged = 0;
}

bool member_charge(Draft *draft, gint64 size, GError **error)
{
    gint64 room = draft->drafts->settings->max_archive * (draft->is_litter ? 1 : MAX_FULL_FOLDERS);
    gint64 more = MAX(size - draft->charged, 0);
    if (!draft->hollow_size && more <= room - *room_used(draft)) {
        *room_used(draft) += more;
        draft->charged += more;
        return true;
    }
    if (!draft->is_litter) {
        g_autofree char *most = size_text(room);
        return fail(error, ERROR_TOO_BIG, "Your folders in queue/tmp/ hold more than %s. Leave out large files.", most);
    }
    if (!draft->hollow_size) {
        member_refund(draft);
        spool_free(draft->spool);
        draft->spool = spool_new(draft->drafts->spool_folder);
    }
    draft->hollow_size = MAX(draft->hollow_size, size);
    return true;
}

bool member_check_kept(const Draft *draft, GError **error)
{
    if (draft->hollow_size)
        return fail(error, ERROR_DENIED, "It was not kept, as it lay in a folder that is left out. Copy it again.");
    return true;
}

/* Packing */

typedef struct {
    struct archive *writer;
    GByteArray *tar;
    gint64 limit; /* bytes */
} Packer;

static la_ssize_t append(struct archive *writer, void *tar, const void *piece, size_t size)
{
    g_byte_array_append(tar, piece, (guint)size);
    return (la_ssize_t)size;
}

static bool fail_packing(const Packer *packer, GError **error)
{
    return fail(error, ERROR_FAILED, "The folder cannot be packed: %s", archive_error_string(packer->writer));
}

/* A link's content is its target, and a folder has none. */
static bool write_entry(Packer *packer, const char *name, mode_t type, GBytes *content, GError **error)
{
    size_t size = 0;
    const char *data = content ? g_bytes_get_data(content, &size) : NULL;
    struct archive_entry *entry = archive_entry_new();
    archive_entry_copy_pathname(entry, name);
    if (type == AE_IFLNK) {
        g_autofree char *target = g_strndup(data, size);
        archive_entry_copy_symlink(entry, target);
        size = 0;
    }
    archive_entry_set_mode(entry, type | 0644);
    archive_entry_set_size(entry, (la_int64_t)size);
    int status = archive_write_header(packer->writer, entry);
    archive_entry_free(entry);
    if (status < ARCHIVE_WARN)
        return fail_packing(packer, error);
    if (size && archive_write_data(packer->writer, data, size) != (la_ssize_t)size)
        return fail_packing(packer, error);
    return true;
}

static bool pack_file(Packer *packer, const char *name, const Draft *draft, GError **error)
{
    if (draft->fault) {
        g_propagate_error(error, g_error_copy(draft->fault));
        return false;
    }
    if (!member_check_kept(draft, error))
        return false;
    g_autoptr(GBytes) content = spool_bytes(draft->spool, error);
    if (!content)
        return false;
    if (litter_is_program(content))
        return true;
    if ((gint64)(packer->tar->len + g_bytes_get_size(content)) > packer->limit) {
        g_autofree char *most = size_text(packer->limit);
        return fail(error, ERROR_TOO_BIG,
                    "With it the folder is larger than the limit of %s (max_archive). Leave out large files.", most);
    }
    return write_entry(packer, name, draft->is_link ? AE_IFLNK : AE_IFREG, content, error);
}

static bool pack_folder(Packer *packer, const char *path, const Draft *folder, GError **error)
{
    g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(folder->members), (GCompareFunc)strcmp);
    for (GList *at = names; at; at = at->next) {
        const Draft *member = g_hash_table_lookup(folder->members, at->data);
        g_autofree char *name = tree_join(path, at->data);
        if (member->members) {
            if (!litter_is_folder(name) && !pack_folder(packer, name, member, error))
                return false;
        } else if (!litter_is_file(name) && !pack_file(packer, name, member, error)) {
            g_autofree char *shown = text_visible(name, -1);
            g_prefix_error(error, "At the file \"%s\": ", shown);
            return false;
        }
    }
    return true;
}

static bool pack(Packer *packer, const Draft *folder, GError **error)
{
    /* GNU's format keeps a name's bytes, whatever the locale. */
    if (archive_write_set_format_gnutar(packer->writer) != ARCHIVE_OK ||
        archive_write_set_bytes_per_block(packer->writer, 0) != ARCHIVE_OK ||
        archive_write_open(packer->writer, packer->tar, NULL, append, NULL) != ARCHIVE_OK)
        return fail_packing(packer, error);
    /* A tar with no entry at all would be taken for a damaged one. */
    if (!write_entry(packer, "./", AE_IFDIR, NULL, error))
        return false;
    if (!pack_folder(packer, "", folder, error))
        return false;
    if (archive_write_close(packer->writer) != ARCHIVE_OK)
        return fail_packing(packer, error);
    return true;
}

GBytes *members_pack(const Draft *folder, GError **error)
{
    Packer packer = {archive_write_new(), g_byte_array_new(), folder->drafts->settings->max_archive};
    bool is_packed = pack(&packer, folder, error);
    archive_write_free(packer.writer);
    g_autoptr(GBytes) tar = g_byte_array_free_to_bytes(packer.tar);
    return is_packed ? g_steal_pointer(&tar) : NULL;
}
