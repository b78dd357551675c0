/* Error codes, and what each becomes at each door. */
#include "grader/base/error.h"

#include <errno.h>

#include "grader/base/text.h"

static const struct {
    const char *name;
    int number;
    unsigned http;
    int exit;
} CODES[] = {
    [ERROR_FAILED] = {"failed", EIO, 500, 4},
    [ERROR_USAGE] = {"usage", EINVAL, 400, 2},
    [ERROR_INVALID] = {"invalid", EINVAL, 400, 3},
    [ERROR_NOT_FOUND] = {"not_found", ENOENT, 404, 3},
    [ERROR_TOO_BIG] = {"too_big", EFBIG, 413, 3},
    [ERROR_DENIED] = {"denied", EACCES, 403, 3},
    [ERROR_CONFLICT] = {"conflict", EEXIST, 409, 4},
    [ERROR_NOT_EMPTY] = {"not_empty", ENOTEMPTY, 409, 4},
    [ERROR_BUSY] = {"busy", EAGAIN, 503, 4},
    [ERROR_INSTALLING] = {"installing", EBUSY, 503, 4},
    [ERROR_NO_SPACE] = {"no_space", ENOSPC, 507, 4},
    [ERROR_UNREACHABLE] = {"unreachable", EHOSTUNREACH, 503, 4},
    [ERROR_CANCELLED] = {"cancelled", EINTR, 503, 4},
    [ERROR_DAMAGED] = {"damaged", EIO, 500, 3},
    [ERROR_UNAUTHENTICATED] = {"unauthenticated", EACCES, 401, 3},
};

GQuark error_quark(void)
{
    return g_quark_from_static_string("gradefs-error");
}

static ErrorCode code_of_file_error(GFileError cause)
{
    switch (cause) {
    case G_FILE_ERROR_NOENT:
    case G_FILE_ERROR_NOTDIR:
        return ERROR_NOT_FOUND;
    case G_FILE_ERROR_ISDIR:
    case G_FILE_ERROR_LOOP:
    case G_FILE_ERROR_NAMETOOLONG:
        return ERROR_INVALID;
    case G_FILE_ERROR_ACCES:
        return ERROR_DENIED;
    case G_FILE_ERROR_NOSPC:
        return ERROR_NO_SPACE;
    default:
        return ERROR_FAILED;
    }
}

bool fail(GError **error, ErrorCode code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *whole = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *message = text_shorten(whole, ERROR_MAX_LENGTH);
    g_set_error_literal(error, GRADEFS_ERROR, code, message);
    return false;
}

bool fail_errno(GError **error, const char *format, ...)
{
    int cause = errno;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *what = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    ErrorCode code = cause == EDQUOT ? ERROR_NO_SPACE : code_of_file_error(g_file_error_from_errno(cause));
    return fail(error, code, "%s: %s", what, g_strerror(cause));
}

ErrorCode error_code(const GError *error)
{
    if (error->domain == GRADEFS_ERROR)
        return error->code;
    return error->domain == G_FILE_ERROR ? code_of_file_error(error->code) : ERROR_FAILED;
}

int error_errno(const GError *error)
{
    return CODES[error_code(error)].number;
}

unsigned error_http_status(const GError *error)
{
    return CODES[error_code(error)].http;
}

int error_exit_status(const GError *error)
{
    return CODES[error_code(error)].exit;
}

const char *error_code_name(ErrorCode code)
{
    return CODES[code].name;
}

ErrorCode error_code_parse(const char *name)
{
    for (size_t code = 0; code < G_N_ELEMENTS(CODES); code++)
        if (g_strcmp0(CODES[code].name, name) == 0)
            return code;
    return ERROR_FAILED;
}
