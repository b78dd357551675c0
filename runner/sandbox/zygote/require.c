/* How the zygote fails: it tells gradefs which step went wrong, and exits. */
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "runner/sandbox/zygote/zygote.h"

void require(bool ok, const char *format, ...)
{
    if (ok)
        return;
    Reply reply = {.error = errno ? errno : EIO};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reply.step, sizeof reply.step, format, arguments);
    va_end(arguments);
    _exit(packet_send(SOCKET_FD, &reply, sizeof reply, NULL, 0) ? 1 : 2);
}
