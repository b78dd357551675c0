/* Listing a folder, a page at a time. */
#include "fs/fuse/internal.h"

#define DOTS 2

/* The kernel's offset counts ".", ".." and then the entries. It may ask again for the end of the last reply. */
typedef struct {
    FuseDoor *door;
    Caller caller;
    char *path;
    GArray *page; /* NULL before the first */
    off_t first;  /* the page's offset */
    char *cursor;
} OpenFolder;

void folder_free(void *data)
{
    OpenFolder *folder = data;
    inodes_keep_folder(folder->door, folder->path, -1);
    g_clear_pointer(&folder->page, g_array_unref);
    g_free(folder->path);
    g_free(folder->cursor);
    g_free(folder);
}

void op_opendir(fuse_req_t req, fuse_ino_t ino, struct fuse_file_info *info)
{
    FuseDoor *door = door_of(req);
    const Inode *inode = inode_of(req, ino);
    if (!inode)
        return;
    OpenFolder *folder = g_new(OpenFolder, 1);
    *folder = (OpenFolder){door, caller_of(req), g_strdup(inode->path)};
    inodes_keep_folder(door, folder->path, 1);
    g_hash_table_add(door->folders, folder);
    info->fh = GPOINTER_TO_SIZE(folder);
    if (fuse_reply_open(req, info) != 0)
        g_hash_table_remove(door->folders, folder);
}

void op_releasedir(fuse_req_t req, fuse_ino_t ino, struct fuse_file_info *info)
{
    g_hash_table_remove(door_of(req)->folders, GSIZE_TO_POINTER(info->fh));
    reply_error(req, NULL);
}

static off_t page_end(const OpenFolder *folder)
{
    return folder->first + folder->page->len;
}

static void reply_entries(fuse_req_t req, const OpenFolder *folder, size_t size, off_t offset)
{
    g_autofree char *buffer = g_malloc(size);
    size_t used = 0;
    for (; offset < page_end(folder); offset++) {
        const TreeEntry *entry = offset < DOTS ? &(TreeEntry){offset ? ".." : ".", true}
                                               : &g_array_index(folder->page, TreeEntry, offset - folder->first);
        g_autofree char *path = offset ? tree_join(folder->path, entry->name) : g_strdup(folder->path);
        struct stat info = {.st_ino = path_number(path), .st_mode = entry->is_folder ? S_IFDIR : S_IFREG};
        /* In a staged folder it may be a link, so the reader must ask. */
        if (!entry->is_folder && tree_below_tmp(folder->path))
            info.st_mode = 0;
        size_t length = fuse_add_direntry(req, buffer + used, size - used, entry->name, &info, offset + 1);
        if (length > size - used)
            break;
        used += length;
    }
    reply_sent(fuse_reply_buf(req, buffer, used));
}

static void serve(fuse_req_t req, OpenFolder *folder, size_t size, off_t offset);

static void answer_page(KernelRequest *request, TreeCall *call)
{
    if (call->error) {
        reply_error(request->req, call->error);
        return;
    }
    OpenFolder *folder = request->handle;
    folder->first = folder->page ? page_end(folder) : DOTS;
    g_clear_pointer(&folder->page, g_array_unref);
    folder->page = g_steal_pointer(&call->entries);
    g_free(folder->cursor);
    folder->cursor = g_steal_pointer(&call->cursor);
    serve(request->req, folder, request->size, request->offset);
}

static void serve(fuse_req_t req, OpenFolder *folder, size_t size, off_t offset)
{
    if (folder->page && (offset < page_end(folder) || !folder->cursor)) {
        reply_entries(req, folder, size, offset);
        return;
    }
    KernelRequest *request = kernel_request(req, TREE_LIST, &folder->caller, folder->path, answer_page);
    request->call->cursor = folder->page ? g_strdup(folder->cursor) : NULL;
    request->handle = folder;
    request->size = size;
    request->offset = offset;
    kernel_request_start(request);
}

void op_readdir(fuse_req_t req, fuse_ino_t ino, size_t size, off_t offset, struct fuse_file_info *info)
{
    OpenFolder *folder = GSIZE_TO_POINTER(info->fh);
    if (offset == 0 || MAX(offset, DOTS) < folder->first)
        g_clear_pointer(&folder->page, g_array_unref);
    serve(req, folder, size, MAX(offset, 0));
}
