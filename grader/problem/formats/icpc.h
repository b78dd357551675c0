/* What the parts of the ICPC reader share. icpc.c reads problem.yaml and the validator, and calls the others:
 * icpc_limits.c for what a submission may use, icpc_domjudge.c for DOMjudge's own files, icpc_include.c for include/,
 * and icpc_data.c for data/. */
#pragma once

#include "grader/problem/package.h"

typedef enum {
    ICPC_LEGACY,
    ICPC_DRAFT, /* 2023-07, in which every folder of data/secret/ is a group */
    ICPC_2025,
} IcpcEdition;

typedef struct {
    Package *package;
    IcpcEdition edition;
    bool scoring;               /* not pass-fail */
    bool has_passes;            /* multi-pass */
    bool takes_answers;         /* submit-answer */
    bool validator_scores;      /* problem.yaml says that the validator writes score.txt */
    const char *validator_name; /* the base name of its folder or source; NULL for the default one */
} Icpc;

/* These three fill in the manifest. The last two need its validator, and the last its time limit, if one is stated. */
bool icpc_read_limits(const Icpc *icpc, const YamlFile *file, GError **error);
bool icpc_read_data(const Icpc *icpc, bool *wants_grader, GError **error);
bool icpc_read_domjudge(const Icpc *icpc, GError **error);

bool icpc_read_include(Package *package, GError **error);

/* The extension or language id that stands for one of the format's language codes, given in lower case. */
const char *icpc_language_word(const char *code);

/* As package_check_keys, but no key is taken for a slip for one of `others`, which are short or change no mark.
 * Refuses a value of `parent` that is not a mapping. A NULL parent stands for the top of the file. */
bool icpc_check_keys(const Icpc *icpc, const YamlFile *file, const char *parent, const char *const *known,
                     const char *const *others, GError **error);

/* Refuses a value that is neither words nor a list of them; and any word not in `known`, unless that is NULL. */
bool icpc_check_words(const YamlFile *file, const json_t *object, const char *key, const char *const *known,
                      GError **error);

/* A time in seconds, cut to a day. */
gint64 icpc_microseconds(double seconds);
