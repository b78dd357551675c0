/* Reading a zip, tar or tar.gz that nobody vouches for, member by member.
 *
 * A zip member's checksum is checked when it is read to its end. A tar.gz has one checksum, at the very end, so trust
 * nothing from an archive until archive_reader_next has returned NULL without an error. Damage is ERROR_INVALID.
 * Passing over a member of a tar.gz costs as much as reading it: check its size against your limit first.
 * A reader belongs to one thread at a time. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct ArchiveReader ArchiveReader;

typedef struct {
    bool zip_only;
    const char *code_page; /* of a zip's names that are not UTF-8; NULL for CP850, which Windows' archiver writes */
} ArchiveOptions;

typedef enum {
    MEMBER_FILE,
    MEMBER_FOLDER,
    MEMBER_SYMLINK,
    MEMBER_HARD_LINK,
    MEMBER_OTHER,
} MemberKind;

typedef struct {
    /* As the archive has it, so it may be absolute or contain "..", but with slashes for backslashes. A zip's is UTF-8;
     * a tar's is the bytes that were packed. NULL if it is damaged, which does not hide the other members. */
    char *name;
    MemberKind kind;
    gint64 size;  /* in bytes, as its header claims; the content may be longer */
    char *target; /* a link's */
    bool encrypted;
} ArchiveMember;

/* `fd` is a regular file, read from its start, and stays the caller's. `options` may be NULL. */
ArchiveReader *archive_reader_open_fd(int fd, const ArchiveOptions *options, GError **error);
ArchiveReader *archive_reader_open_bytes(GBytes *content, const ArchiveOptions *options, GError **error);
void archive_reader_free(ArchiveReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ArchiveReader, archive_reader_free)

/* The next member, valid until the next call. NULL is the end of a sound archive, or else an error. */
const ArchiveMember *archive_reader_next(ArchiveReader *reader, GError **error);

/* The member's next bytes. Returns how many, 0 at its end, or -1 on an error. */
gssize archive_reader_read_some(ArchiveReader *reader, void *buffer, size_t size, GError **error);

/* All of the member, or ERROR_TOO_BIG as soon as it passes `limit` bytes. */
GBytes *archive_reader_read(ArchiveReader *reader, gint64 limit, GError **error);
