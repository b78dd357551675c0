/* The terminal, taken over for a full-screen view and given back as it was. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <termios.h>

typedef struct {
    bool has_keys; /* standard input is a terminal */
    struct termios saved;
} Screen;

bool screen_enter(Screen *screen, GError **error);
void screen_leave(const Screen *screen);

void screen_size(int *columns, int *rows);

/* Replaces what is shown with as much of the text as fits. False once the terminal is gone. */
bool screen_show(const char *text, int columns, int rows);
