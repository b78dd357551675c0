/* The terminal's modes, its size, and drawing on it. */
#include "fs/top/screen.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "grader/base/error.h"
#include "grader/base/file.h"

/* The alternate screen, no cursor, and no wrapping in case the terminal takes a character for wider than we do. */
#define ENTER "\033[?1049h\033[?25l\033[?7l"
#define LEAVE "\033[?7h\033[?25h\033[?1049l"

bool screen_enter(Screen *screen, GError **error)
{
    screen->has_keys = tcgetattr(STDIN_FILENO, &screen->saved) == 0;
    struct termios keys = screen->saved;
    keys.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
    keys.c_cc[VMIN] = 1;
    keys.c_cc[VTIME] = 0;
    if (!fd_write_all(STDOUT_FILENO, ENTER, strlen(ENTER)) ||
        (screen->has_keys && tcsetattr(STDIN_FILENO, TCSANOW, &keys) != 0))
        return fail_errno(error, "Cannot set up the terminal");
    return true;
}

void screen_leave(const Screen *screen)
{
    if ((screen->has_keys && tcsetattr(STDIN_FILENO, TCSAFLUSH, &screen->saved) != 0) ||
        !fd_write_all(STDOUT_FILENO, LEAVE, strlen(LEAVE)))
        g_debug("The terminal is gone.");
}

void screen_size(int *columns, int *rows)
{
    struct winsize size;
    bool known = ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col && size.ws_row;
    *columns = known ? size.ws_col : 80;
    *rows = known ? size.ws_row : 24;
}

/* Colours take no room, and are kept beyond the edge too, so that each is ended. */
static void append_clipped(GString *out, const char *line, int room)
{
    for (const char *next = line; *line; line = next) {
        bool is_colour = *line == '\033';
        next = is_colour ? strchr(line, 'm') + 1 : g_utf8_next_char(line);
        gunichar c = g_utf8_get_char(line);
        if (!is_colour && !g_unichar_iszerowidth(c))
            room -= 1 + g_unichar_iswide(c);
        if (is_colour || room >= 0)
            g_string_append_len(out, line, next - line);
    }
}

bool screen_show(const char *text, int columns, int rows)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    g_autoptr(GString) out = g_string_new(NULL);
    char **line = lines;
    for (int row = 1; row <= rows; row++) {
        g_string_append_printf(out, "\033[%dH\033[K", row);
        if (*line)
            append_clipped(out, *line++, columns);
    }
    return fd_write_all(STDOUT_FILENO, out->str, out->len);
}
