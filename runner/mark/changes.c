/* Comparing this run's marks with the last one's. */
#include "runner/mark/changes.h"

#include "grader/base/file.h"
#include "grader/base/text.h"

#define LAST_MARKS OUT_WORK_FOLDER "/marks.json"

MarkChanges *mark_changes_new(OutFolder *out)
{
    g_autofree char *path = g_build_filename(out->path, LAST_MARKS, NULL);
    g_autoptr(GBytes) bytes = file_read(path, G_MAXINT64, NULL);
    MarkChanges *changes = g_new(MarkChanges, 1);
    *changes = (MarkChanges){.out = out,
                             .earlier = bytes ? json_parse_bytes(bytes, path, NULL) : NULL,
                             .now = json_object(),
                             .lines = g_string_new(NULL)};
    return changes;
}

void mark_changes_free(MarkChanges *changes)
{
    json_decref(changes->earlier);
    json_decref(changes->now);
    g_string_free(changes->lines, TRUE);
    g_free(changes);
}

static void add_line(MarkChanges *changes, const char *who, const char *before, const char *after)
{
    g_autofree char *shown = text_visible(who, -1);
    g_string_append_printf(changes->lines, "%s: %s -> %s\n", shown, before ?: "not listed", after ?: "not listed");
    changes->count++;
}

void mark_changes_add(MarkChanges *changes, const Scorecard *card)
{
    g_autofree char *brief = scorecard_brief(card);
    json_object_set_new(changes->now, card->student->id, json_string(brief));
    const char *before = json_string_value(json_object_get(changes->earlier, card->student->id));
    if (!changes->earlier || g_strcmp0(before, brief) == 0)
        return;
    g_autofree char *who = student_label(card->student);
    add_line(changes, who, before, brief);
}

bool mark_changes_write(MarkChanges *changes, GError **error)
{
    const char *id;
    json_t *before;
    json_object_foreach (changes->earlier, id, before)
        if (!json_object_get(changes->now, id))
            add_line(changes, id, json_string_value(before), NULL);
    const char *text = changes->lines->str;
    if (changes->count == 0)
        text = changes->earlier ? "No mark has changed since the last run.\n" : "This was the first run.\n";
    return out_folder_write_text(changes->out, "changes.txt", text, error);
}

bool mark_changes_commit(MarkChanges *changes, GError **error)
{
    g_autofree char *text = json_print(changes->now);
    return out_folder_write_text(changes->out, LAST_MARKS, text, error);
}
