/* gradefs accounts: the files of accounts/, for many people at once. */
#include <stdio.h>

#include "fs/cli/cli.h"
#include "fs/cli/reach.h"
#include "fs/cli/slips.h"
#include "fs/tree/tree.h"
#include "grader/base/digest.h"
#include "grader/base/json.h"
#include "grader/base/text.h"

/* No two of these look alike on paper. Twelve are 59 bits. */
#define ALPHABET "abcdefghjkmnpqrstuvwxyz23456789"
#define PASSWORD_SHAPE "xxxx-xxxx-xxxx"

typedef struct {
    Reach *reach;
    GHashTable *known; /* the names of the accounts that there were at the start */
    const char *role;  /* or NULL */
    Slips *slips;      /* or NULL */
} AccountWork;

static char *new_password(void)
{
    char *password = g_strdup(PASSWORD_SHAPE);
    for (char *at = password; *at; at++)
        if (*at == 'x')
            *at = ALPHABET[digest_random_id() % (gint64)strlen(ALPHABET)];
    return password;
}

static char *path_of(const char *name, const char *file)
{
    return g_build_filename("accounts", name, file, NULL);
}

static bool set(const AccountWork *work, const char *name, const char *file, const char *text, GError **error)
{
    g_autofree char *path = path_of(name, file);
    g_autoptr(GBytes) line = text_bytes("%s\n", text);
    return reach_write(work->reach, path, line, false, error);
}

static void print_row(const char *const *fields)
{
    g_autoptr(GString) row = g_string_new(NULL);
    for (const char *const *field = fields; *field; field++) {
        g_autofree char *shown = text_visible(*field, -1);
        if (field != fields)
            g_string_append_c(row, ',');
        text_append_csv(row, shown);
    }
    puts(row->str);
    fflush(stdout);
}

static bool has_password(const AccountWork *work, const char *name, bool *has, GError **error)
{
    g_autofree char *path = path_of(name, NULL);
    g_auto(GStrv) files = reach_list(work->reach, path, error);
    *has = files && g_strv_contains((const char *const *)files, "password");
    return files != NULL;
}

/* The actions. `person` is the full name, or NULL. */

/* The password comes first, so that an old one never opens a new role. */
static bool reset(const AccountWork *work, const char *name, const char *person, GError **error)
{
    g_autofree char *password = new_password();
    if (!set(work, name, "password", password, error))
        return false;
    print_row((const char *const[]){name, password, NULL});
    if (work->slips && !slips_add(work->slips, person, name, password, error))
        return false;
    return !work->role || set(work, name, "role", work->role, error);
}

static bool make(const AccountWork *work, const char *name, const char *person, GError **error)
{
    g_autofree char *path = path_of(name, NULL);
    bool has = false;
    if (!g_hash_table_contains(work->known, name) && !reach_make(work->reach, path, error))
        return false;
    if (!has_password(work, name, &has, error))
        return false;
    if (!has)
        return reset(work, name, person, error);
    g_autofree char *shown = text_quote(name);
    if (work->role)
        return fail(error, ERROR_INVALID, "It has a password already. To give it a role and a new one, use reset.");
    g_message("%s has a password already, and keeps it.", shown);
    return true;
}

static bool disable(const AccountWork *work, const char *name, const char *person, GError **error)
{
    return set(work, name, "state", "disabled", error);
}

static bool enable(const AccountWork *work, const char *name, const char *person, GError **error)
{
    return set(work, name, "state", "enabled", error);
}

static bool list(const AccountWork *work, const char *name, const char *person, GError **error)
{
    g_autofree char *role_path = path_of(name, "role"), *state_path = path_of(name, "state");
    g_autofree char *role = reach_read_line(work->reach, role_path, error);
    g_autofree char *state = role ? reach_read_line(work->reach, state_path, error) : NULL;
    if (state)
        print_row((const char *const[]){name, role, state, NULL});
    return state != NULL;
}

typedef struct {
    const char *word;
    bool (*perform)(const AccountWork *work, const char *name, const char *person, GError **error);
    const char *columns; /* or NULL */
    bool gives_passwords;
} AccountAction;

static const AccountAction ACTIONS[] = {
    {"make", make, "name,password", true},
    {"reset", reset, "name,password", true},
    {"disable", disable},
    {"enable", enable},
    {"list", list, "name,role,state"},
};

static const AccountAction *find_action(const char *word, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(ACTIONS); i++)
        if (g_str_equal(ACTIONS[i].word, word))
            return &ACTIONS[i];
    fail(error, ERROR_USAGE, "The action is make, reset, disable, enable or list.");
    return NULL;
}

/* Who it is for: objects with an "id" and perhaps a "name", as in people.json. */

static json_t *people_named(char **names)
{
    json_t *people = json_array();
    for (; *names; names++)
        json_array_append_new(people, json_pack("{so}", "id", json_text(*names, -1)));
    return people;
}

static json_t *people_of_contest(Reach *reach, const char *contest, GError **error)
{
    g_autofree char *path = g_build_filename("contests", contest, "people.json", NULL);
    g_autofree char *text = reach_read_line(reach, path, error);
    g_autoptr(json_t) people = text ? json_loads(text, 0, NULL) : NULL;
    if (text && json_array_size(people) == 0)
        fail(error, ERROR_INVALID, "%s lists no people. Add a people.csv to it, or name them here.", contest);
    return json_array_size(people) ? g_steal_pointer(&people) : NULL;
}

static bool perform_for(const AccountAction *action, const AccountWork *work, const json_t *person, GError **error)
{
    const char *name = json_string_value(json_object_get(person, "id")) ?: "";
    bool done = false;
    if (!tree_is_name(name) || strchr(name, '/'))
        fail(error, ERROR_INVALID, "That cannot name an account. Use plain text without a slash.");
    else if (action->perform != make && !g_hash_table_contains(work->known, name))
        fail(error, ERROR_NOT_FOUND, "There is no such account, or you are no admin. \"make\" makes one.");
    else
        done = action->perform(work, name, json_string_value(json_object_get(person, "name")), error);
    g_autofree char *shown = text_quote(name);
    if (!done)
        g_prefix_error(error, "%s: ", shown);
    return done;
}

static int perform_for_all(const AccountAction *action, const AccountWork *work, const json_t *people)
{
    int status = 0;
    if (action->columns)
        puts(action->columns);
    for (size_t i = 0; i < json_array_size(people); i++) {
        g_autoptr(GError) error = NULL;
        int failure = perform_for(action, work, json_array_get(people, i), &error) ? 0 : cli_fail(error);
        status = MAX(status, failure);
    }
    return status;
}

typedef struct {
    char *mount, *url, *contest, *role, *slips, *address;
} AccountFlags;

static void account_flags_clear(AccountFlags *flags)
{
    char *texts[] = {flags->mount, flags->url, flags->contest, flags->role, flags->slips, flags->address};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(AccountFlags, account_flags_clear)

static bool check_flags(const AccountAction *action, const AccountFlags *flags, bool has_names, GError **error)
{
    static const char *const ROLES[] = {"submitter", "jury", "admin", NULL};
    if (flags->mount && flags->url)
        return fail(error, ERROR_USAGE, "Give --mount or --url, not both.");
    if (has_names && flags->contest)
        return fail(error, ERROR_USAGE, "Give names or --contest, not both.");
    if (!has_names && !flags->contest && action->perform != list)
        return fail(error, ERROR_USAGE, "Say whose accounts: give names, or --contest.");
    if ((flags->role || flags->slips) && !action->gives_passwords)
        return fail(error, ERROR_USAGE, "--role and --slips go only with make and reset.");
    if (flags->role && (flags->contest || !g_strv_contains(ROLES, flags->role)))
        return fail(error, ERROR_USAGE, "--role is submitter, jury or admin, and is given to people by name.");
    return true;
}

static int run(const AccountAction *action, const AccountFlags *flags, Reach *reach, char **names)
{
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) existing = reach_list(reach, "accounts", &error);
    if (!existing)
        return cli_fail(error);
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    for (char **name = existing; *name; name++)
        g_hash_table_add(known, *name);
    g_autoptr(json_t) people =
        flags->contest ? people_of_contest(reach, flags->contest, &error) : people_named(*names ? names : existing);
    if (!people)
        return cli_fail(error);
    g_autoptr(Slips) slips = flags->slips ? slips_open(flags->slips, flags->address, &error) : NULL;
    if (error)
        return cli_fail(error);
    return perform_for_all(action, &(AccountWork){reach, known, flags->role, slips}, people);
}

int cmd_accounts(int argc, char **argv)
{
    g_auto(AccountFlags) flags = {0};
    g_auto(ReachLogin) login = {0};
    const GOptionEntry options[] = {
        {"contest", 0, 0, G_OPTION_ARG_FILENAME, &flags.contest, "Everyone whom this contest or homework lists", "ID"},
        {"role", 0, 0, G_OPTION_ARG_FILENAME, &flags.role, "In the whole grader: submitter, jury or admin", "ROLE"},
        {"slips", 0, 0, G_OPTION_ARG_FILENAME, &flags.slips, "Also write the passwords as a page to print", "FILE"},
        {"address", 0, 0, G_OPTION_ARG_FILENAME, &flags.address, "The site's address, for the slips", "URL"},
        {"mount", 0, 0, G_OPTION_ARG_FILENAME, &flags.mount, "The mount of a grader that is running", "MNT"},
        {"url", 0, 0, G_OPTION_ARG_FILENAME, &flags.url, "Or its address", "URL"},
        reach_user_option(&login),
        reach_authority_option(&login),
        {NULL},
    };
    const Usage usage = {
        "ACTION [NAME...]",
        "Manages the logins for the site. ACTION is make, reset, disable, enable or list. \"make\" gives a password\n"
        "to those who have none, and \"reset\" a new one to all who are named. Each is printed once, as CSV.\n"
        "Without --mount or --url it opens the state folder, whose grader must not be running.",
        "gradefs accounts make root --role admin\n"
        "  gradefs accounts make --contest final --mount /tmp/g --slips slips.html --address "
        "https://judge.example.org\n"
        "  gradefs accounts reset ana --url https://judge.example.org --user root",
        1,
        -1,
        options,
        (const char *const[]){"state", "certs", NULL},
    };
    g_autoptr(GError) error = NULL;
    g_autoptr(Settings) settings = cli_parse(&usage, &argc, &argv, &error);
    const AccountAction *action = settings ? find_action(argv[1], &error) : NULL;
    if (!action || !check_flags(action, &flags, argc > 2, &error))
        return cli_fail(error);
    g_autoptr(Reach) reach = reach_open(flags.mount ?: flags.url, &login, settings, &error);
    return reach ? run(action, &flags, reach, argv + 2) : cli_fail(error);
}
