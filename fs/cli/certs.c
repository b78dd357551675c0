/* gradefs certs: a certificate authority for the grader and its clients. */
#include <stdio.h>

#include "fs/cli/cli.h"
#include "grader/certs/authority.h"

#define DEFAULT_DAYS 1825
#define MAX_DAYS 7300
#define ROLE_WORDS "admin, frontend, jury, runner or submitter"

#define DAYS_OPTION(days)                                                                                              \
    {                                                                                                                  \
        "days", 0, 0, G_OPTION_ARG_INT, (days), "How long it is valid (default: " G_STRINGIFY(DEFAULT_DAYS) ")", "N"   \
    }

static bool check_days(int days, GError **error)
{
    if (days < 1 || days > MAX_DAYS)
        return fail(error, ERROR_USAGE, "--days is %d, but must be from 1 to %d.", days, MAX_DAYS);
    return true;
}

static bool init(int argc, char **argv, GError **error)
{
    int days = DEFAULT_DAYS;
    const Usage usage = {
        .arguments = "DIR [HOST...]",
        .summary = "Makes an authority in DIR, and a server certificate for localhost, 127.0.0.1 and each HOST.\n"
                   "If DIR already has an authority, only the server certificate is replaced.",
        .example = "gradefs certs init certs grader.example.org",
        .least = 1,
        .most = -1,
        .options = (const GOptionEntry[]){DAYS_OPTION(&days), {NULL}},
    };
    g_autoptr(Settings) settings = cli_parse(&usage, &argc, &argv, error);
    if (!settings || !check_days(days, error) || !authority_init(argv[1], (const char *const *)argv + 2, days, error))
        return false;
    g_message("%s is ready for --certs. Give each client a folder with: gradefs certs issue", argv[1]);
    return true;
}

static bool issue(int argc, char **argv, GError **error)
{
    int days = DEFAULT_DAYS;
    g_autofree char *word = NULL;
    const Usage usage = {
        .arguments = "DIR NAME --role ROLE",
        .summary = "Makes a client's folder, DIR/NAME, with ca.pem, cert.pem and key.pem.",
        .example = "gradefs certs issue certs runner-1 --role runner",
        .least = 2,
        .most = 2,
        .options =
            (const GOptionEntry[]){
                {"role", 0, 0, G_OPTION_ARG_FILENAME, &word, ROLE_WORDS "; with none, the settings decide", "ROLE"},
                DAYS_OPTION(&days),
                {NULL},
            },
    };
    g_autoptr(Settings) settings = cli_parse(&usage, &argc, &argv, error);
    if (!settings || !check_days(days, error))
        return false;
    g_autofree char *lower = g_ascii_strdown(word ? word : "", -1);
    Role role = role_parse(lower);
    if (role == ROLE_NONE && !g_str_equal(lower, "none"))
        return fail(error, ERROR_USAGE, "Give --role one of " ROLE_WORDS ".");
    if (!authority_issue(argv[1], argv[2], role, days, error))
        return false;
    g_autofree char *folder = g_build_filename(argv[1], argv[2], NULL);
    puts(folder);
    return true;
}

static bool withdraw(int argc, char **argv, GError **error)
{
    const Usage usage = {
        .arguments = "DIR NAME",
        .summary = "Revokes every certificate issued to NAME so far. A grader that uses DIR refuses them at once.",
        .example = "gradefs certs revoke certs runner-1",
        .least = 2,
        .most = 2,
    };
    g_autoptr(Settings) settings = cli_parse(&usage, &argc, &argv, error);
    return settings && authority_revoke(argv[1], argv[2], error);
}

int cmd_certs(int argc, char **argv)
{
    static const struct {
        const char *name;
        bool (*run)(int argc, char **argv, GError **error);
    } ACTIONS[] = {{"init", init}, {"issue", issue}, {"revoke", withdraw}};
    static const Usage USAGE = {
        .arguments = "init|issue|revoke DIR ...",
        .summary = "Makes and revokes the certificates for mutual TLS. Each action has --help.",
        .example = "gradefs certs init certs\n  gradefs certs issue certs runner-1 --role runner\n"
                   "  gradefs certs revoke certs runner-1",
        .least = 1,
        .most = -1,
    };
    g_autoptr(GError) error = NULL;
    const char *names[G_N_ELEMENTS(ACTIONS) + 1] = {NULL};
    for (size_t i = 0; argc > 1 && i < G_N_ELEMENTS(ACTIONS); i++) {
        names[i] = ACTIONS[i].name;
        if (g_str_equal(argv[1], ACTIONS[i].name)) {
            g_autofree char *name = g_strconcat("gradefs certs ", argv[1], NULL);
            g_set_prgname(name);
            return ACTIONS[i].run(argc - 1, argv + 1, &error) ? 0 : cli_fail(error);
        }
    }
    g_autoptr(Settings) settings = cli_parse(&USAGE, &argc, &argv, &error);
    return settings ? cli_refuse_command("gradefs certs", argv[1], names) : cli_fail(error);
}
