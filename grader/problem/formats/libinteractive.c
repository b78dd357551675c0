/* Reading an omegaUp package's interactive/. */
#include "grader/problem/formats/libinteractive.h"

#include "grader/base/error.h"

bool libinteractive_lacks_glue(const Package *package)
{
    return package->manifest->interactive && !json_member(package->manifest->interactive, "Interfaces");
}

/* The one entry of `folder` whose base name matches. `what` is for messages. */
static char *find_one(const Package *package, const char *folder, const char *pattern, const char *what, GError **error)
{
    g_auto(GStrv) names = package_list(package, folder, error);
    if (!names)
        return NULL;
    const char *found = NULL;
    for (GStrv name = names; *name; name++) {
        if (!g_regex_match_simple(pattern, base_name(*name), G_REGEX_CASELESS | G_REGEX_RAW, 0))
            continue;
        if (found) {
            fail(error, ERROR_INVALID, "%s and %s cannot both be used. Remove one of them.", found, *name);
            return NULL;
        }
        found = *name;
    }
    if (!found)
        fail(error, ERROR_INVALID, "a libinteractive problem needs %s in interactive/. Add it.", what);
    return g_strdup(found);
}

/* omegaUp computes both from the files' names, whatever an author's settings.json says. */
static bool ask_for_glue(Package *package, const char *module, const char *extension, GError **error)
{
    static const char *const KEYS[] = {"ModuleName", "ParentLang", "Main", "Templates", "LibinteractiveVersion", NULL};
    Manifest *manifest = package->manifest;
    if (!package_check_keys(package, "settings.json", manifest->interactive, KEYS, error))
        return false;
    if (!package->settings->libinteractive)
        return fail(
            error, ERROR_INVALID,
            "interactive/ needs libinteractive, omegaUp's generator. Give the path of libinteractive.jar in the "
            "setting libinteractive.");
    json_decref(manifest->interactive);
    manifest->interactive = json_pack("{ss ss}", "ModuleName", module, "ParentLang", extension);
    return true;
}

bool libinteractive_read(Package *package, GError **error)
{
    Manifest *manifest = package->manifest;
    g_autofree char *folder = package_find(package, "", PROBLEM_INTERACTIVE);
    if (!folder && !manifest->interactive)
        return true;
    if (manifest->validator > VALIDATOR_CUSTOM)
        return package_refuse("settings.json", "libinteractive with a validator that is not omegaUp's", error);
    g_autofree char *interface = find_one(package, folder, "^\\w+\\.idl$", "an interface, such as sum.idl,", error);
    if (!interface)
        return false;
    g_autofree char *source =
        find_one(package, folder, "^Main\\.(c|cpp|java|py)$", "a Main.cpp, Main.c, Main.java or Main.py", error);
    if (!source)
        return false;

    g_autofree char *module = g_strndup(base_name(interface), strcspn(base_name(interface), "."));
    g_autofree char *extension = g_ascii_strdown(strrchr(source, '.') + 1, -1);
    g_autofree char *staged_interface = g_strconcat(PROBLEM_INTERACTIVE "/", module, ".idl", NULL);
    g_autofree char *staged_source = g_strconcat(PROBLEM_INTERACTIVE "/Main.", extension, NULL);
    manifest_add_file(manifest, staged_interface, interface);
    manifest_add_file(manifest, staged_source, source);
    if (!json_member(manifest->interactive, "Interfaces"))
        return ask_for_glue(package, module, extension, error);
    if (g_strcmp0(json_string_value(json_member(manifest->interactive, "ParentLang")), extension) != 0)
        return fail(
            error, ERROR_INVALID,
            "settings.json has glue for another language than %s. Remove \"Interactive\", to have it made again.",
            source);
    return true;
}
