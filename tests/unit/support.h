/* What the unit tests share. */
#pragma once

#include <glib.h>

/* `g_autoptr(Scratch) folder = scratch_new();` is a temporary folder's path, removed at the end of the scope. */
typedef char Scratch;
Scratch *scratch_new(void);
void scratch_free(Scratch *folder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scratch, scratch_free)

/* Writes a file below `folder`, making its parents. */
void scratch_write(const char *folder, const char *name, const char *text);

#define assert_contains(text, part)                                                                                    \
    do {                                                                                                               \
        if (!strstr((text), (part)))                                                                                   \
            g_error("%s:%d: \"%s\" is not in \"%s\"", __FILE__, __LINE__, (part), (text));                             \
    } while (0)

/* Registers test_NAME as /NAME. */
#define ADD_TEST(name) g_test_add_func("/" #name, test_##name)
