/* Showing the files of support/ in a box. */
#include "runner/build/support.h"

extern const char support_go_library_sh[], support_old_c_h[], support_pthread_h[], support_sitecustomize_py[];
extern const char support_build_sh[], support_project_imports_py[], support_check_syntax_py[], support_warm_start_py[];
extern const char support_dmoj_checker_py[], support_prelink_sh[];
extern const char support_java_archive_sh[], support_node_d_ts[];

static const SandboxBind FILES[] = {
    {.path = "/gradefs/build.sh", .text = support_build_sh},
    {.path = "/gradefs/project_imports.py", .text = support_project_imports_py},
    {.path = "/gradefs/check_syntax.py", .text = support_check_syntax_py},
    {.path = "/gradefs/warm_start.py", .text = support_warm_start_py},
    {.path = "/gradefs/dmoj_checker.py", .text = support_dmoj_checker_py},
    {.path = "/gradefs/go_library.sh", .text = support_go_library_sh},
    {.path = "/gradefs/java_archive.sh", .text = support_java_archive_sh},
    {.path = "/gradefs/node.d.ts", .text = support_node_d_ts},
    {.path = "/gradefs/old_c.h", .text = support_old_c_h},
    {.path = "/gradefs/prelink.sh", .text = support_prelink_sh},
    {.path = "/gradefs/pthread.h", .text = support_pthread_h},
    {.path = "/gradefs/sitecustomize.py", .text = support_sitecustomize_py},
};

bool support_setup_box_with(Sandbox *sandbox, const char *folder, const char *path, const SandboxBind *more,
                            size_t count, GError **error)
{
    g_autoptr(GArray) binds = g_array_new(FALSE, FALSE, sizeof(SandboxBind));
    g_array_append_vals(binds, FILES, G_N_ELEMENTS(FILES));
    if (folder)
        g_array_append_vals(binds, &(SandboxBind){.host = folder, .path = path}, 1);
    g_array_append_vals(binds, more, count);
    return sandbox_plan(sandbox, (const SandboxBind *)binds->data, binds->len, error);
}

bool support_setup_box(Sandbox *sandbox, const char *folder, const char *path, GError **error)
{
    return support_setup_box_with(sandbox, folder, path, NULL, 0, error);
}

void support_describe(GString *text)
{
    for (size_t i = 0; i < G_N_ELEMENTS(FILES); i++)
        g_string_append(text, FILES[i].text);
}
