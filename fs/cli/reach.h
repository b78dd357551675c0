/* How a command reaches a grader's tree: on a mount, at a URL, or in the state folder of one that is not running.
 * Every call blocks. */
#pragma once

#include "grader/base/error.h"
#include "grader/base/settings.h"

typedef struct Reach Reach;

/* For a URL. Without a user, settings->certs is used, or else ~/.netrc. */
typedef struct {
    char *user, *authority;
} ReachLogin;

void reach_login_clear(ReachLogin *login);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ReachLogin, reach_login_clear)

/* The options that fill one, for a command's table. */
GOptionEntry reach_user_option(ReachLogin *login);
GOptionEntry reach_authority_option(ReachLogin *login);

/* `where` is a mount, a URL, or NULL for settings->state. The settings must outlive it. */
Reach *reach_open(const char *where, const ReachLogin *login, const Settings *settings, GError **error);
void reach_free(Reach *reach);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reach, reach_free)

/* From now on, paths start at that contest. */
bool reach_enter_contest(Reach *reach, const char *contest, GError **error);

/* The folder at which paths start, or NULL unless it is a mount. */
const char *reach_mount(const Reach *reach);

/* A text file, without the newline at its end. */
char *reach_read_line(Reach *reach, const char *path, GError **error);
GStrv reach_list(Reach *reach, const char *path, GError **error);

/* With `is_folder`, the content is a folder's archive; that is not for a mount. */
bool reach_write(Reach *reach, const char *path, GBytes *content, bool is_folder, GError **error);
bool reach_make(Reach *reach, const char *path, GError **error);
