/* What a Java source must be saved as, and which of its classes to run. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    char *file;       /* "Solution.java", after its public class if it has one */
    char *main_class; /* with its package; NULL if no class has a main method */
    bool has_public_type;
} JavaNames;

JavaNames java_names(GBytes *source);
void java_names_clear(JavaNames *names);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(JavaNames, java_names_clear)
