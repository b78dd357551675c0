/* Checking passwords: one at a time for each name and address, and slowly after wrong ones. */
#include <arpa/inet.h>

#include "grader/base/text.h"
#include "grader/contest/password.h"
#include "grader/logins/internal.h"

#define HASHERS 2

/* After so many wrong passwords each try waits for a pause, which doubles up to the longest. */
#define FREE_FAILURES 3
#define FIRST_PAUSE (250 * G_TIME_SPAN_MILLISECOND)
#define MAX_DOUBLINGS 4
#define FORGIVEN_AFTER (15 * G_TIME_SPAN_MINUTE)

#define FIRST_SWEEP 4096
#define FIRST_HASH_TIME (30 * G_TIME_SPAN_MILLISECOND)

/* The attempts for one name from one address. */
typedef struct {
    Logins *logins;
    char *key, *name, *address;
    GQueue waiting; /* of LoginAttempt */
    LoginAttempt *checking;
    guint timer;
    bool name_is_known;
    int failures;
    gint64 failed_at; /* monotonic, in microseconds */
} AttemptLine;

struct LoginAttempt {
    GList link;
    AttemptLine *line;
    char *password;
    LoginDone done;
    void *data;

    /* While it is checked */
    Account *account;
    bool matches;
    gint64 took; /* microseconds */
};

static void line_free(void *data)
{
    AttemptLine *line = data;
    g_clear_handle_id(&line->timer, g_source_remove);
    g_free(line->key);
    g_free(line->name);
    g_free(line->address);
    g_free(line);
}

static void answer(LoginAttempt *attempt, Login *login, const GError *error)
{
    attempt->done(login, error, attempt->data);
    g_clear_pointer(&attempt->account, account_free);
    password_free(attempt->password);
    g_free(attempt);
}

/* It covers the slow hash too, so a new password makes the old one be forgotten. */
static char *quick_hash(const LoginAttempt *attempt)
{
    const char *key = attempt->line->logins->key.hex;
    g_autoptr(GHmac) hmac = g_hmac_new(G_CHECKSUM_SHA256, (const guchar *)key, strlen(key));
    g_hmac_update(hmac, (const guchar *)attempt->account->hash, (gssize)strlen(attempt->account->hash) + 1);
    g_hmac_update(hmac, (const guchar *)attempt->password, -1);
    return g_strdup(g_hmac_get_string(hmac));
}

static gint64 next_turn(const AttemptLine *line)
{
    if (line->failures < FREE_FAILURES)
        return 0;
    return line->failed_at + (FIRST_PAUSE << MIN(line->failures - FREE_FAILURES, MAX_DOUBLINGS));
}

static bool is_forgiven(const AttemptLine *line)
{
    return !line->failures || g_get_monotonic_time() - line->failed_at > FORGIVEN_AFTER;
}

static void count_failure(AttemptLine *line)
{
    line->failures = is_forgiven(line) ? 1 : MIN(line->failures + 1, G_MAXINT - 1);
    line->failed_at = g_get_monotonic_time();
    /* A name that is no account's may be a password, typed into the wrong field. */
    if (line->failures == FREE_FAILURES && line->name_is_known) {
        g_autofree char *shown = text_quote(line->name);
        g_message("Wrong passwords for \"%s\" from %s. Further tries are slowed.", shown, line->address);
    }
}

static gboolean take_turn(void *data);

static void call_next(AttemptLine *line)
{
    if (line->checking || line->timer)
        return;
    if (line->waiting.length) {
        gint64 pause = MAX(0, next_turn(line) - g_get_monotonic_time());
        line->timer = g_timeout_add((pause + G_TIME_SPAN_MILLISECOND - 1) / G_TIME_SPAN_MILLISECOND, take_turn, line);
    } else if (!line->failures) {
        g_hash_table_remove(line->logins->lines, line->key);
    }
}

static void conclude(void *data)
{
    LoginAttempt *attempt = data;
    AttemptLine *line = attempt->line;
    if (attempt->took)
        line->logins->hash_time = attempt->took;
    g_autoptr(GError) error = NULL;
    Login *login = NULL;
    if (attempt->matches) {
        g_hash_table_insert(line->logins->remembered, g_strdup(line->name), quick_hash(attempt));
        login = login_new(attempt->account, &error);
    } else if (core_check(line->logins->core, &error)) {
        count_failure(line);
        fail(&error, ERROR_UNAUTHENTICATED, "The name or the password is wrong. Letter case matters in both.");
    }
    answer(attempt, login, error);
    line->checking = NULL;
    call_next(line);
}

static gboolean conclude_unknown(void *attempt)
{
    conclude(attempt);
    return G_SOURCE_REMOVE;
}

/* On a hasher's thread. */
static void compare_slowly(void *data, void *logins)
{
    LoginAttempt *attempt = data;
    gint64 began = g_get_monotonic_time();
    attempt->matches = password_matches(attempt->account->hash, attempt->password);
    attempt->took = g_get_monotonic_time() - began;
    core_post(((Logins *)logins)->core, conclude, attempt);
}

static gboolean take_turn(void *data)
{
    AttemptLine *line = data;
    Logins *logins = line->logins;
    line->timer = 0;
    if (!line->waiting.length) {
        call_next(line);
        return G_SOURCE_REMOVE;
    }
    LoginAttempt *attempt = g_queue_pop_head_link(&line->waiting)->data;
    line->checking = attempt;
    attempt->account = core_account(logins->core, line->name);
    line->name_is_known = attempt->account && attempt->account->hash;
    /* An unknown name takes as long as a known one, but no hasher: a flood of them delays nobody. */
    if (!line->name_is_known) {
        g_timeout_add(logins->hash_time / G_TIME_SPAN_MILLISECOND, conclude_unknown, attempt);
        return G_SOURCE_REMOVE;
    }
    g_autofree char *quick = quick_hash(attempt);
    attempt->matches = g_strcmp0(quick, g_hash_table_lookup(logins->remembered, line->name)) == 0;
    if (attempt->matches)
        conclude(attempt);
    else
        g_thread_pool_push(logins->hashers, attempt, NULL);
    return G_SOURCE_REMOVE;
}

static gboolean is_spare(void *key, void *data, void *unused)
{
    const AttemptLine *line = data;
    if (line->checking || line->waiting.length)
        return FALSE;
    return !line->name_is_known || is_forgiven(line);
}

/* One IPv6 subscriber has a whole /64. */
static char *network_of(const char *address)
{
    struct in6_addr parsed;
    if (inet_pton(AF_INET6, address, &parsed) != 1 || IN6_IS_ADDR_V4MAPPED(&parsed))
        return g_strdup(address);
    return g_strdup(digest_hex(parsed.s6_addr, sizeof parsed.s6_addr / 2).hex);
}

static AttemptLine *find_line(Logins *logins, const char *name, const char *address)
{
    g_autofree char *network = network_of(address);
    g_autofree char *key = g_strconcat(network, " ", name, NULL);
    AttemptLine *line = g_hash_table_lookup(logins->lines, key);
    if (line)
        return line;
    if (g_hash_table_size(logins->lines) >= logins->next_sweep) {
        g_hash_table_foreach_remove(logins->lines, is_spare, NULL);
        logins->next_sweep = MAX(FIRST_SWEEP, 2 * g_hash_table_size(logins->lines));
    }
    line = g_new(AttemptLine, 1);
    *line = (AttemptLine){logins, g_steal_pointer(&key), g_strdup(name), g_strdup(address)};
    g_hash_table_insert(logins->lines, line->key, line);
    return line;
}

LoginAttempt *logins_check(Logins *logins, const char *name, const char *password, const char *address, LoginDone done,
                           void *data)
{
    /* No account has so long a name, so cutting it makes it no less wrong. */
    g_autofree char *bounded = g_strndup(name, MAX_ACCOUNT_NAME + 1);
    AttemptLine *line = find_line(logins, bounded, address);
    LoginAttempt *attempt = g_new(LoginAttempt, 1);
    *attempt = (LoginAttempt){{.data = attempt}, line, g_strdup(password), done, data};
    g_queue_push_tail_link(&line->waiting, &attempt->link);
    call_next(line);
    return attempt;
}

void logins_cancel(LoginAttempt *attempt)
{
    if (attempt == attempt->line->checking)
        return;
    g_queue_unlink(&attempt->line->waiting, &attempt->link);
    g_autoptr(GError) error = NULL;
    fail(&error, ERROR_CANCELLED, "The login was interrupted. Try again.");
    answer(attempt, NULL, error);
}

Logins *logins_new(Core *core, GError **error)
{
    Logins *logins = g_new(Logins, 1);
    *logins = (Logins){
        .core = core,
        .hashers = g_thread_pool_new(compare_slowly, logins, HASHERS, TRUE, error),
        .hash_time = FIRST_HASH_TIME,
        .lines = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, line_free),
        .next_sweep = FIRST_SWEEP,
        .key = digest_random(32),
        .remembered = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
    };
    if (!logins->hashers)
        g_clear_pointer(&logins, logins_free);
    return logins;
}

void logins_free(Logins *logins)
{
    if (logins->hashers)
        g_thread_pool_free(logins->hashers, FALSE, TRUE);
    g_hash_table_unref(logins->lines);
    g_hash_table_unref(logins->remembered);
    g_free(logins);
}
