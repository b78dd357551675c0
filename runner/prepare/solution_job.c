/* Reading a solution that is a file or a folder. */
#include "runner/prepare/solution_job.h"

#include "grader/files/gather.h"
#include "grader/problem/constants.h"

bool solution_job_read(Job *job, const Package *package, const char *name, GError **error)
{
    if (!package_is_folder(package, name)) {
        job->name = name;
        job->source = package_read_program(package, name, error);
        return job->source != NULL;
    }
    g_autofree char *path = package_path(package, name);
    g_autoptr(FileSet) files = fileset_from_folder(path, package->settings, error);
    if (!files)
        return false;
    for (size_t i = 0; i < fileset_count(files); i++) {
        const NamedFile *file = fileset_at(files, i);
        gint64 most = package->settings->max_project;
        g_autoptr(GBytes) content =
            constants_replace(package->constants, g_bytes_ref(file->content), file->name, most, error);
        if (!content)
            return false;
        fileset_put(files, file->name, content);
    }
    job->files = g_steal_pointer(&files);
    return true;
}
