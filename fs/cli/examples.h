/* The files of examples/exercises/, compiled into the program by embed-examples. */
#pragma once

typedef struct {
    const char *name; /* KIND/... */
    int mode;
    const char *text;
} ExampleFile;

/* Sorted by name, and ended by an empty row. */
extern const ExampleFile EXAMPLE_FILES[];
