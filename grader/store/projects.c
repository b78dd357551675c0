/* The SQL behind a project's rows. */
#include "grader/store/projects.h"

void store_add_project(Db *db, gint64 run_id, const FileSet *files, ProjectRow row)
{
    db_write(db, "INSERT INTO projects VALUES (?, ?, ?, ?)", "iinn", run_id, (gint64)fileset_count(files),
             row.language_is_given, row.needs_make);
    for (size_t i = 0; i < fileset_count(files); i++) {
        const NamedFile *file = fileset_at(files, i);
        db_write(db, "INSERT INTO project_files VALUES (?, ?, ?)", "isi", run_id, file->name,
                 (gint64)g_bytes_get_size(file->content));
    }
}

void store_update_project(Db *db, gint64 run_id, ProjectRow row)
{
    db_write(db, "UPDATE projects SET language_is_given = ?, needs_make = ? WHERE run_id = ?", "nni",
             row.language_is_given, row.needs_make, run_id);
}

ProjectRow store_project(Db *db, gint64 run_id)
{
    g_autoptr(Query) query =
        db_query(db, "SELECT language_is_given, needs_make FROM projects WHERE run_id = ?", "i", run_id);
    if (!db_next(db, query))
        return (ProjectRow){0};
    return (ProjectRow){sqlite3_column_int(query, 0), sqlite3_column_int(query, 1)};
}

FileSet *store_project_names(Db *db, gint64 run_id)
{
    FileSet *files = fileset_new();
    g_autoptr(GBytes) nothing = g_bytes_new(NULL, 0);
    g_autoptr(Query) query = db_query(db, "SELECT name FROM project_files WHERE run_id = ? ORDER BY name", "i", run_id);
    while (db_next(db, query))
        fileset_put(files, query_text(query, 0), nothing);
    return files;
}

gint64 store_project_file_size(Db *db, gint64 run_id, const char *name)
{
    return db_number(db, "SELECT size + 1 FROM project_files WHERE run_id = ? AND name = ?", "is", run_id, name) - 1;
}

char *store_project_file_from(Db *db, gint64 run_id, const char *from)
{
    return db_text(db, "SELECT name FROM project_files WHERE run_id = ? AND name >= ? ORDER BY name LIMIT 1", "is",
                   run_id, from);
}
