/* Making a version the current one of its problem. */
#include "grader/core/change.h"
#include "grader/core/contests.h"
#include "grader/core/names.h"
#include "grader/core/problems.h"
#include "grader/core/submit.h"

typedef struct {
    Change change;
    char *alias, *name;
    Problem *version;
    bool from_folder;
} Install;

static void apply_install(Core *core, Change *change)
{
    const Install *install = (Install *)change;
    const char *version = install->version->version;
    name_clear_refusal(core, "", install->name);
    g_autofree char *from_folder = store_problem_from_folder(core->db, install->alias);
    if (install->from_folder && g_strcmp0(from_folder, version) == 0)
        return;
    name_note_package(core, install->name);
    g_autofree char *current = store_problem_version(core->db, install->alias);
    store_set_problem(core->db, install->alias, version, install->from_folder ? version : NULL);
    if (g_strcmp0(current, version) != 0)
        ledger_add(core->ledger, "problem", 0, "", install->name,
                   json_pack("{ss ss sI}", "problem", install->alias, "version", version, "cases",
                             (json_int_t)install->version->plan.case_count));
}

static void settle_install(Core *core, Change *change)
{
    Install *install = (Install *)change;
    if (change->stored) {
        name_forget_unstored(core, "", install->name);
        problems_keep(core, install->version);
        HostedContest *namesake = core_contest(core, install->alias);
        if (namesake)
            namesake->is_newer_than_problem = false;
    }
    g_free(install->alias);
    g_free(install->name);
    problem_unref(install->version);
}

void core_install(Core *core, const char *alias, const char *name, Problem *version, bool from_folder, CoreDone done,
                  void *data)
{
    Install *install = g_new(Install, 1);
    *install = (Install){{apply_install, settle_install, done, data, .rewind = change_needs_no_rewinding},
                         g_strdup(alias),
                         g_strdup(name),
                         problem_ref(version),
                         from_folder};
    change_park(core, &install->change);
}
