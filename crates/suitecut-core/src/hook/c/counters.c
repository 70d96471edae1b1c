/* Sends each .gcda file to the test's own folder, whatever has become of the process's environment. */
#include "hook.h"

#include <stdio.h>

/* A process that has confined itself, or changed its user, can open no file. It gets this descriptor, whose stream leads
 * into the journal. The coverage libraries write one file at a time. */
#define HELD_FILE (INT_MAX - 1)
static off64_t held_offset;

int redirects_counters(void) {
    if (!journal() || !journal()->keeps_coverage) return 0;
    /* A test that sets a prefix of its own wants to find the files there. */
    const char *prefix = value_in(environ, "GCOV_PREFIX");
    return !prefix || !strncmp(prefix, journal_path(), folder_length());
}

int is_counters(const char *path, int flags) {
    if ((flags & O_ACCMODE) != O_RDWR || !path || !ends_with(path, ".gcda") || !redirects_counters()) return 0;
    return strncmp(path, journal_path(), folder_length()) != 0;
}

static void make_folders_of(char *path) {
    for (char *slash = strchr(path + folder_length(), '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = 0;
        RAW(SYS_mkdirat, AT_FDCWD, (long)path, 0777);
        *slash = '/';
    }
}

int open_counters(const char *path, int flags, int mode) {
    char moved[2 * PATH_MAX];
    char *end = stpcpy(mempcpy(moved, journal_path(), folder_length()), "counters");
    if (!make_absolute(0, AT_FDCWD, path, end)) return -1;
    int file = RAW(SYS_openat, AT_FDCWD, (long)moved, flags, mode);
    if (file < 0 && errno == ENOENT && flags & O_CREAT) {
        make_folders_of(moved);
        file = RAW(SYS_openat, AT_FDCWD, (long)moved, flags, mode);
    }
    if (file < 0 && (errno != ENOENT || flags & O_CREAT)) {
        note(HELD, 0, 0, end);
        file = HELD_FILE;
    }
    if (file >= 0) note_open(0, AT_FDCWD, moved, flags, 0);
    return file;
}

static ssize_t read_held(void *unused, char *bytes, size_t length) {
    return 0;
}

static ssize_t write_held(void *unused, const char *bytes, size_t length) {
    for (size_t done = 0; done < length; done += PATH_MAX)
        note_bytes(0, PIECE, 0, held_offset + done, bytes + done, length - done < PATH_MAX ? length - done : PATH_MAX);
    held_offset += length;
    return length;
}

/* The file is empty when its end is sought. */
static int seek_held(void *unused, off64_t *offset, int whence) {
    *offset = held_offset = *offset + (whence == SEEK_CUR ? held_offset : 0);
    return 0;
}

EXPORT FILE *fdopen(int descriptor, const char *mode) {
    NEXT(fdopen);
    if (descriptor != HELD_FILE) return next(descriptor, mode);
    held_offset = 0;
    return fopencookie(NULL, mode, (cookie_io_functions_t){read_held, write_held, seek_held, NULL});
}
