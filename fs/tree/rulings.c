/* runs/ID/override and runs/ID/ignored: the jury's rulings on a run. */
#include "grader/core/rulings.h"

#include "fs/tree/explain.h"
#include "grader/base/text.h"
#include "grader/core/ruling_line.h"

static RulingKind kind_of(const Place *place)
{
    return g_str_equal(place->name, "override") ? RULING_OVERRIDE : RULING_IGNORED;
}

static bool find_ruling(Place *place)
{
    g_autoptr(Ruling) ruling = core_ruling(place->core, place->run->id, kind_of(place));
    if (!ruling)
        return false;
    place->mtime = ruling->made_at;
    return true;
}

static GBytes *read_ruling(Place *place)
{
    g_autoptr(Ruling) ruling = core_ruling(place->core, place->run->id, kind_of(place));
    if (!ruling)
        return NULL;
    g_autofree char *line = ruling_line(ruling);
    return text_bytes("%s\n", line);
}

/* By line, since a shell hears of a failed write, but not of a failed close. */
static void open_ruling(Place *place)
{
    place_opened(place, WRITE_BY_LINE, core_settings(place->core)->max_message);
}

static void rule(Place *place, GBytes *typed)
{
    TreeCall *call = place->call;
    place_explain(place);
    core_rule(place->core, &call->caller, place->run->id, kind_of(place), typed, place_done, call);
}

static void write_ruling(Place *place)
{
    rule(place, place->call->data);
}

static void undo_ruling(Place *place)
{
    rule(place, NULL);
}

const Node RULING_NODES[] = {
    {"override", TREE_FILE, .needs = SIGHT_ALL, .find = find_ruling, .content = read_ruling, .open = open_ruling,
     .write = write_ruling, .remove = undo_ruling},
    {"ignored", TREE_FILE, .needs = SIGHT_ALL, .find = find_ruling, .content = read_ruling, .open = open_ruling,
     .write = write_ruling, .remove = undo_ruling},
    {.rows = EXPLANATION_NODES},
    {NULL},
};
