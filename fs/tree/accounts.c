/* accounts/: the logins for the site. An admin finds them all, and anyone else only their own. */
#include "grader/core/accounts.h"

#include "fs/tree/explain.h"
#include "fs/tree/node.h"
#include "grader/base/text.h"

static const char *name_of(const Place *place)
{
    return place->segments[1];
}

static bool is_admin(const Place *place)
{
    return place->call->caller.role == ROLE_ADMIN;
}

static bool is_own(const Place *place)
{
    return g_str_equal(name_of(place), place->call->caller.name);
}

void accounts_list(Place *place)
{
    TreeCall *call = place->call;
    if (!is_admin(place)) {
        g_autoptr(Account) own = core_account(place->core, call->caller.name);
        if (own)
            tree_add_entry(call, own->name, true);
        cursor_set(place, NULL);
        return;
    }
    g_autoptr(GPtrArray) names = core_accounts_after(place->core, call->cursor ?: "", PAGE);
    for (guint i = 0; i < names->len; i++)
        if (tree_is_name(names->pdata[i]))
            tree_add_entry(call, names->pdata[i], true);
    cursor_set(place, names->len == PAGE ? g_strdup(names->pdata[PAGE - 1]) : NULL);
}

static bool find_account(Place *place)
{
    g_autoptr(Account) account = is_admin(place) || is_own(place) ? core_account(place->core, place->name) : NULL;
    return account != NULL;
}

static bool has_password(Place *place)
{
    g_autoptr(Account) account = core_account(place->core, name_of(place));
    return account && account->hash;
}

static GBytes *read_role(Place *place)
{
    g_autoptr(Account) account = core_account(place->core, name_of(place));
    return account ? text_bytes("%s\n", account->role) : NULL;
}

static GBytes *read_state(Place *place)
{
    g_autoptr(Account) account = core_account(place->core, name_of(place));
    return account ? text_bytes("%s\n", account->disabled ? "disabled" : "enabled") : NULL;
}

static AccountEdit edit_of(const Place *place)
{
    if (g_str_equal(place->name, "password"))
        return EDIT_PASSWORD;
    return g_str_equal(place->name, "role") ? EDIT_ROLE : EDIT_STATE;
}

/* Whoever finds a browser left open must not be able to keep the account. Ends the call if it says no. */
static bool allows(Place *place, AccountEdit edit)
{
    if (is_own(place) && place->call->caller.by_password)
        place_refuse(place, ERROR_DENIED,
                     "A password is not enough to change its own account here. To change the password, use the site.");
    else if (!is_admin(place) && edit != EDIT_PASSWORD)
        place_refuse(place, ERROR_DENIED, "Only an admin can do that to an account.");
    else
        return true;
    return false;
}

static void edit_account(Place *place, AccountEdit edit)
{
    TreeCall *call = place->call;
    GBytes *typed = call->op == TREE_WRITE ? call->data : NULL;
    if (typed)
        place_explain(place);
    if (allows(place, edit))
        core_edit_account(place->core, &call->caller, name_of(place), edit, typed, place_done, call);
}

/* By line, since a shell hears of a failed write, but not of a failed close. */
static void open_field(Place *place)
{
    if (allows(place, edit_of(place)))
        place_opened(place, WRITE_BY_LINE, 2 * (gint64)MAX_PASSWORD);
}

static void write_field(Place *place)
{
    edit_account(place, edit_of(place));
}

static void make_account(Place *place)
{
    edit_account(place, EDIT_MAKE);
}

static void remove_account(Place *place)
{
    edit_account(place, EDIT_REMOVE);
}

static const Node ACCOUNT_NODES[] = {
    {"password", TREE_FILE, .find = has_password, .open = open_field, .write = write_field},
    {"role", TREE_FILE, .content = read_role, .open = open_field, .write = write_field},
    {"state", TREE_FILE, .content = read_state, .open = open_field, .write = write_field},
    {.rows = EXPLANATION_NODES},
    {NULL},
};

const Node ACCOUNTS_NODES[] = {
    {"*", TREE_FOLDER, .find = find_account, .children = ACCOUNT_NODES, .make = make_account, .remove = remove_account},
    {NULL},
};
