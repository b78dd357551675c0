/* Running libinteractive on a package's interface. */
#include "runner/prepare/glue.h"

#include "grader/base/error.h"
#include "grader/base/units.h"
#include "runner/build/command.h"

#define GENERATOR "/libinteractive"
#define MAX_GLUE (16 * MIB)

/* Anything but a jar is a program that takes the same arguments. */
static GStrv generator_command(const Package *package, const Languages *languages, GError **error)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    if (g_str_has_suffix(package->settings->libinteractive, ".jar")) {
        const Language *java = languages_find(languages, "java", error);
        if (!java)
            return NULL;
        g_strv_builder_add_many(words, *java->run, "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData",
                                "-Xmx512m", "-jar", NULL);
    }
    const json_t *wanted = package->manifest->interactive;
    g_strv_builder_add_many(words, GENERATOR, "json", "--module-name",
                            json_string_value(json_member(wanted, "ModuleName")), "--parent-lang",
                            json_string_value(json_member(wanted, "ParentLang")), "--omit-debug-targets", NULL);
    return g_strv_builder_end(words);
}

static const char *find_interface(const Manifest *manifest)
{
    for (guint i = 0; i < manifest->other_files->len; i++) {
        const VersionFile *file = manifest->other_files->pdata[i];
        if (g_str_has_prefix(file->name, PROBLEM_INTERACTIVE "/") && g_str_has_suffix(file->name, ".idl"))
            return file->source;
    }
    g_assert_not_reached();
}

static bool run_generator(const Package *package, const Languages *languages, SandboxReport *report, GError **error)
{
    const Settings *settings = package->settings;
    g_auto(GStrv) command = generator_command(package, languages, error);
    if (!command)
        return false;
    g_autoptr(GBytes) interface = package_read_text(package, find_interface(package->manifest), MAX_GLUE, error);
    if (!interface)
        return false;
    g_autoptr(Sandbox) sandbox = sandbox_new(settings, error);
    if (!sandbox || !sandbox_setup(sandbox, &(SandboxBind){settings->libinteractive, GENERATOR}, 1, error))
        return false;
    SandboxRun run = command_compiler_run(settings->compile_time, settings->compile_memory, (Pulse){0});
    run.argv = (const char *const *)command;
    run.env = (const char *const[]){"PATH=" SYSTEM_PATH, "LANG=C.UTF-8", NULL};
    run.cwd = NULL;
    run.merge_output = false;
    run.input.bytes = interface;
    run.limits.output = MAX_GLUE;
    return sandbox_run(sandbox, &run, report, error);
}

bool glue_generate(Package *package, const Languages *languages, GError **error)
{
    const char *interface = find_interface(package->manifest);
    g_auto(SandboxReport) report = {0};
    if (!run_generator(package, languages, &report, error)) {
        g_prefix_error(error, "libinteractive cannot be run on %s. ", interface);
        return false;
    }
    Meta meta = command_meta(&report);
    if (meta.verdict != VERDICT_OK) {
        g_autofree char *failure = command_failure_text(&meta);
        g_autofree char *said = g_strchomp(bytes_text(report.errors));
        return fail(error, ERROR_INVALID, "%s: libinteractive %s.\n%.1000s", interface, failure, said);
    }
    g_autoptr(json_t) glue = json_parse_bytes(report.output, "libinteractive's answer", error);
    if (!glue)
        return false;
    if (!json_is_object(json_member(glue, "Interfaces")))
        return fail(error, ERROR_INVALID, "%s gives no \"Interfaces\" for %s. Is it libinteractive?",
                    package->settings->libinteractive, interface);
    json_decref(package->manifest->interactive);
    package->manifest->interactive = g_steal_pointer(&glue);
    return true;
}
