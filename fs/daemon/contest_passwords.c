/* Seals, and hashing a list of passwords on several threads. */
#include "fs/daemon/contest_passwords.h"

#include "grader/base/text.h"
#include "grader/contest/password.h"

#define MAX_THREADS 8

typedef struct {
    const char *name, *password;
    char *hash; /* first the stored one, if any; then the one to store */
    GError *error;
} PasswordJob;

/* Keeps *hash if it is that of `password`, and otherwise replaces it. */
static bool renew(char **hash, const char *password, GError **error)
{
    if (*hash && password_matches(*hash, password))
        return true;
    g_free(*hash);
    *hash = password_hash(password, error);
    return *hash != NULL;
}

static void do_job(void *data, void *unused)
{
    PasswordJob *job = data;
    renew(&job->hash, job->password, &job->error);
}

static bool hash_each(Db *db, GHashTable *passwords, const char **names, guint count, GHashTable *hashes,
                      GError **error)
{
    GThreadPool *pool = g_thread_pool_new(do_job, NULL, (int)MIN(g_get_num_processors(), MAX_THREADS), TRUE, error);
    if (!pool)
        return false;
    g_autofree PasswordJob *jobs = g_new0(PasswordJob, count);
    for (guint i = 0; i < count; i++) {
        jobs[i] = (PasswordJob){names[i], g_hash_table_lookup(passwords, names[i]), store_given_password(db, names[i])};
        /* An exclusive pool has its threads already, so this cannot fail. */
        g_thread_pool_push(pool, &jobs[i], NULL);
    }
    g_thread_pool_free(pool, FALSE, TRUE);

    bool whole = true;
    for (guint i = 0; i < count; i++) {
        g_hash_table_insert(hashes, g_strdup(jobs[i].name), jobs[i].hash);
        if (jobs[i].error && whole)
            whole = fail(error, ERROR_FAILED, "%s", jobs[i].error->message);
        g_clear_error(&jobs[i].error);
    }
    return whole;
}

static void add_text(GChecksum *sum, const char *text)
{
    g_checksum_update(sum, (const guchar *)text, (gssize)strlen(text) + 1);
}

static char *sum_of_passwords(GHashTable *passwords, const char **names)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    for (; *names; names++) {
        add_text(sum, *names);
        add_text(sum, g_hash_table_lookup(passwords, *names));
    }
    return g_strdup(g_checksum_get_string(sum));
}

static char *sum_of_folder(const ReadyContest *ready, const char *of_passwords)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    add_text(sum, ready->row.model);
    add_text(sum, ready->row.handouts);
    add_text(sum, of_passwords);
    for (guint i = 0; i < ready->versions->len; i++)
        add_text(sum, ((const Problem *)ready->versions->pdata[i])->version);
    return g_strdup(g_checksum_get_string(sum));
}

bool contest_passwords_hash(Db *db, ReadyContest *ready, GHashTable *passwords, bool from_folder, GError **error)
{
    guint count = 0;
    g_autofree const char **names = (const char **)g_hash_table_get_keys_as_array(passwords, &count);
    qsort(names, count, sizeof *names, text_compare_pointers);
    g_autofree char *of_passwords = sum_of_passwords(passwords, names);
    g_autofree char *of_folder = sum_of_folder(ready, of_passwords);
    ready->passwords = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);

    ContestRow *row = &ready->row;
    g_auto(ContestRow) stored = {0};
    store_contest(db, row->id, &stored);
    row->folder_seal = from_folder ? g_strdup(stored.folder_seal) : NULL;
    if (from_folder && !renew(&row->folder_seal, of_folder, error))
        return false;
    /* The core passes such a folder over. */
    if (from_folder && g_strcmp0(row->folder_seal, stored.folder_seal) == 0)
        return true;
    if (count == 0)
        return true;

    row->passwords_seal = g_strdup(stored.passwords_seal);
    if (!renew(&row->passwords_seal, of_passwords, error))
        return false;
    if (g_strcmp0(row->passwords_seal, stored.passwords_seal) != 0)
        return hash_each(db, passwords, names, count, ready->passwords, error);
    for (guint i = 0; i < count; i++) {
        char *given = store_given_password(db, names[i]);
        if (given)
            g_hash_table_insert(ready->passwords, g_strdup(names[i]), given);
    }
    return true;
}
