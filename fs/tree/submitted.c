/* runs/ID/files/: the files of a project, under their own names. A folder exists only through the files in it. */
#include "fs/tree/node.h"
#include "grader/core/projects.h"

/* The byte after a slash. "src0" is the first name that comes after everything in src/. */
#define AFTER_SLASH '0'

static char *name_in_folder(const Place *place, const char *name)
{
    return tree_join(place->submitted ? place->submitted : "", name);
}

static gint64 size(Place *place)
{
    return core_file_size(place->core, place->run, place->submitted);
}

static bool find(Place *place)
{
    char *name = name_in_folder(place, place->name);
    g_free(place->submitted);
    place->submitted = name;
    if (size(place) >= 0)
        return true;
    place->kind = TREE_FOLDER;
    g_autofree char *prefix = name_in_folder(place, "");
    g_autofree char *first = core_file_from(place->core, place->run, prefix);
    return first && g_str_has_prefix(first, prefix);
}

/* The cursor is the name, within the folder, to go on from. */
void submitted_list(Place *place)
{
    g_autofree char *prefix = name_in_folder(place, "");
    g_autofree char *from = g_strdup(place->call->cursor ? place->call->cursor : "");
    for (int count = 0; count < PAGE; count++) {
        g_autofree char *start = g_strconcat(prefix, from, NULL);
        g_autofree char *file = core_file_from(place->core, place->run, start);
        g_clear_pointer(&from, g_free);
        if (!file || !g_str_has_prefix(file, prefix))
            break;
        const char *below = file + strlen(prefix);
        g_autofree char *name = g_strndup(below, strcspn(below, "/"));
        bool is_folder = !g_str_equal(name, below);
        tree_add_entry(place->call, name, is_folder);
        from = g_strdup_printf("%s%c", name, is_folder ? AFTER_SLASH : '\1');
    }
    cursor_set(place, g_steal_pointer(&from));
}

static void fetch(Place *place)
{
    if (place->kind == TREE_FOLDER)
        place_refuse(place, ERROR_INVALID, "That is a folder, not a file.");
    else
        run_files_read_submitted(place->files, place->run, place->submitted, place_fetched, place->call);
}

const Node SUBMITTED_NODES[] = {
    {"*", TREE_FILE, .find = find, .children = SUBMITTED_NODES, .list = submitted_list, .fetch = fetch, .size = size},
    {NULL},
};
