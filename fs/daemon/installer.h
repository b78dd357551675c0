/* Installing problems and contests. They are read on a thread of their own, one after another, since a package may need
 * programs run. Meanwhile submissions to the problem wait, and so does wait/ for the package's name. */
#pragma once

#include "fs/tree/packages.h"
#include "grader/problem/collection.h"
#include "grader/replica/replica.h"
#include "runner/build/language.h"

/* `replica` may be NULL. */
Installer *installer_new(Core *core, const Languages *languages, Replica *replica);

/* Runs the main loop until every package that was handed in is installed or refused. */
void installer_wait(Installer *installer);
void installer_free(Installer *installer);

/* Hands in every package of a folder. One that is refused is logged, and the others go on. */
bool installer_scan(Installer *installer, const char *folder, GError **error);
bool installer_scan_contests(Installer *installer, const char *folder, GError **error);

/* The lines "WARNING ..." about the package that this version of a problem last came from; often "". */
char *installer_warnings(const Installer *installer, const char *alias, const char *version);

/* An upload ends with one of the other two. A `fault` is recorded as the name's refusal. */
Upload *upload_begin(Installer *installer, UploadKind kind, const char *name, const Caller *caller, GError **error);
void upload_install(Upload *upload, GBytes *archive, CoreDone done, void *data);
void upload_abandon(Upload *upload, const GError *fault);
