/* What the tree needs of whoever installs problems and contests. The daemon supplies it. */
#pragma once

#include "grader/core/caller.h"
#include "grader/core/core.h"

typedef struct Installer Installer;
typedef struct Upload Upload;

typedef enum {
    UPLOAD_PROBLEM,
    UPLOAD_CONTEST,
} UploadKind;

typedef struct {
    Installer *installer;

    /* The problem that a file of this name would install, or NULL if it is not named like a package. */
    char *(*alias)(const char *name);

    /* An upload ends with one of the other two. A `fault` is recorded as the name's refusal. `done` may be NULL. */
    Upload *(*begin)(Installer *installer, UploadKind kind, const char *name, const Caller *caller, GError **error);
    void (*install)(Upload *upload, GBytes *archive, CoreDone done, void *data);
    void (*abandon)(Upload *upload, const GError *fault);

    /* Lines about the package from which a problem's version came; often "". */
    char *(*warnings)(const Installer *installer, const char *alias, const char *version);
} PackageIntake;
