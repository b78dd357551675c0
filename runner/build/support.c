/* Showing the files of support/ in a box. */
#include "runner/build/support.h"

extern const char support_go_library_sh[], support_old_c_h[], support_pthread_h[], support_sitecustomize_py[];
extern const char support_build_sh[], support_project_imports_py[];

static const SandboxBind FILES[] = {
    {.path = "/gradefs/build.sh", .text = support_build_sh},
    {.path = "/gradefs/project_imports.py", .text = support_project_imports_py},
    {.path = "/gradefs/go_library.sh", .text = support_go_library_sh},
    {.path = "/gradefs/old_c.h", .text = support_old_c_h},
    {.path = "/gradefs/pthread.h", .text = support_pthread_h},
    {.path = "/gradefs/sitecustomize.py", .text = support_sitecustomize_py},
};

bool support_setup_box(Sandbox *sandbox, const char *folder, const char *path, GError **error)
{
    SandboxBind binds[G_N_ELEMENTS(FILES) + 1];
    size_t count = G_N_ELEMENTS(FILES);
    memcpy(binds, FILES, sizeof FILES);
    if (folder)
        binds[count++] = (SandboxBind){.host = folder, .path = path};
    return sandbox_setup(sandbox, binds, count, error);
}

void support_describe(GString *text)
{
    for (size_t i = 0; i < G_N_ELEMENTS(FILES); i++)
        g_string_append(text, FILES[i].text);
}
