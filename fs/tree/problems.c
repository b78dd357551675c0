/* problems/: the current versions, and uploads of new ones. A submitter sees the problems' names, and an exercise's
 * handout. */
#include "fs/tree/node.h"

typedef struct {
    TreeHold hold;
    const PackageIntake *packages;
    Upload *upload;
} OpenUpload;

void problems_list(Place *place)
{
    g_auto(GStrv) aliases = core_problems(place->core);
    for (char **alias = aliases; *alias; alias++)
        tree_add_entry(place->call, *alias, true);
    cursor_set(place, NULL);
}

static bool find_problem(Place *place)
{
    g_autofree char *version = core_problem_version(place->core, place->name);
    return version && (!(place->call->caller.role & ROLES_STAFF) || disk_enter(place, version));
}

static bool find_handout(Place *place)
{
    g_autofree char *version = core_problem_version(place->core, place->name);
    g_autoptr(Problem) problem = version ? core_problem(place->core, version, NULL) : NULL;
    if (!problem || !problem->exercise)
        return false;
    g_free(place->disk);
    place->disk = g_build_filename(problem->folder, EXERCISE_HANDOUT, NULL);
    return g_file_test(place->disk, G_FILE_TEST_IS_DIR);
}

gint64 package_limit(Place *place)
{
    return place->call->caller.role == ROLE_ADMIN ? core_settings(place->core)->max_package : 0;
}

static void release(TreeHold *hold, const GError *fault)
{
    g_autofree OpenUpload *held = (OpenUpload *)hold;
    held->packages->abandon(held->upload, fault);
}

static Upload *begin(Place *place)
{
    g_autoptr(GError) error = NULL;
    UploadKind kind = g_str_equal(place->segments[0], "contests") ? UPLOAD_CONTEST : UPLOAD_PROBLEM;
    const Caller *caller = &place->call->caller;
    Upload *upload = place->packages->begin(place->packages->installer, kind, place->name, caller, &error);
    if (!upload)
        drop_refuse(drop_open(place->core, "", place->name), error, place_done, place->call);
    return upload;
}

static void open_package(Place *place)
{
    Upload *upload = begin(place);
    if (!upload)
        return;
    place->call->hold = g_memdup2(&(OpenUpload){{release}, place->packages, upload}, sizeof(OpenUpload));
    place_opened(place, WRITE_ON_CLOSE, package_limit(place));
}

static void write_package(Place *place)
{
    g_autofree OpenUpload *held = (OpenUpload *)g_steal_pointer(&place->call->hold);
    Upload *upload = held ? held->upload : begin(place);
    if (upload && place->call->cannot_wait) {
        place->packages->install(upload, place->call->data, NULL, NULL);
        tree_finish(place->call);
    } else if (upload) {
        place->packages->install(upload, place->call->data, place_done, place->call);
    }
}

static void refuse_folder(Place *place)
{
    g_autoptr(GError) error = NULL;
    fail(&error, ERROR_DENIED,
         "A folder cannot be copied into %s/, since nothing says when it is whole. Pack it as ALIAS.zip or "
         "ALIAS.tar.gz, and copy that.",
         place->segments[0]);
    drop_refuse(drop_open(place->core, "", place->name), error, place_done, place->call);
}

/* contests/ has these too. */
const Node UPLOAD_NODES[] = {
    {"*", TREE_FILE, ROLE_ADMIN, .find = never, .open = open_package, .write = write_package, .make = refuse_folder},
    {NULL},
};

const Node PROBLEMS_NODES[] = {
    {"*", TREE_FOLDER, ROLES_STAFF, .find = find_problem, .children = DISK_NODES, .list = disk_list},
    {"*", TREE_FOLDER, ROLE_SUBMITTER, .find = find_handout, .children = DISK_NODES, .list = disk_list},
    {"*", TREE_FOLDER, ROLE_SUBMITTER, .find = find_problem},
    {.rows = UPLOAD_NODES},
    {NULL},
};
