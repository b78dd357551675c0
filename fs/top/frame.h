/* A summary as lines of text. */
#pragma once

#include "fs/top/summary.h"

typedef struct {
    const char *place;
    const char *trouble; /* why the summary is out of date, or NULL */
    bool colour;
    int columns, rows; /* the room; with 0, lines are whole and every runner is listed */
} Frame;

/* The lines have no control characters but those that give colour. The frame may be taller than a tiny room. */
char *frame_text(const Frame *frame, const Summary *summary);
