/* Wraps the functions that open a file or give it another name. */
#include "hook.h"

#include <spawn.h>
#include <stdio.h>

static int opened(int folder, const char *path, int flags, int descriptor) {
    note_open(0, folder, path, flags, descriptor < 0 ? errno : 0);
    note_target(descriptor, flags);
    return descriptor;
}

static FILE *opened_stream(const char *path, const char *mode, FILE *stream) {
    int flags = strchr(mode, '+') ? O_RDWR : *mode == 'r' ? O_RDONLY : O_WRONLY;
    if (*mode != 'r') flags |= O_CREAT | (*mode == 'w' ? O_TRUNC : O_APPEND);
    if (path) opened(AT_FDCWD, path, flags, stream ? fileno(stream) : -1);
    return stream;
}

#define READ_MODE                                                                           \
    va_list rest;                                                                           \
    va_start(rest, flags);                                                                  \
    int mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, int) : 0; \
    va_end(rest)

/* Each of these exists twice, the second time for large files. The `_2` forms are what _FORTIFY_SOURCE calls. */
#define WRAP_OPENING(size)                                                                   \
    EXPORT int open##size(const char *path, int flags, ...) {                                \
        NEXT(open##size);                                                                    \
        READ_MODE;                                                                           \
        if (is_counters(path, flags)) return open_counters(path, flags, mode);               \
        return opened(AT_FDCWD, path, flags, next(path, flags, mode));                       \
    }                                                                                        \
    EXPORT int __open##size##_2(const char *path, int flags) {                               \
        NEXT(__open##size##_2);                                                              \
        if (is_counters(path, flags)) return open_counters(path, flags, 0);                  \
        return opened(AT_FDCWD, path, flags, next(path, flags));                             \
    }                                                                                        \
    EXPORT int openat##size(int folder, const char *path, int flags, ...) {                  \
        NEXT(openat##size);                                                                  \
        READ_MODE;                                                                           \
        return opened(folder, path, flags, next(folder, path, flags, mode));                 \
    }                                                                                        \
    EXPORT int __openat##size##_2(int folder, const char *path, int flags) {                 \
        NEXT(__openat##size##_2);                                                            \
        return opened(folder, path, flags, next(folder, path, flags));                       \
    }                                                                                        \
    EXPORT int creat##size(const char *path, mode_t mode) {                                  \
        NEXT(creat##size);                                                                   \
        return opened(AT_FDCWD, path, O_WRONLY | O_CREAT | O_TRUNC, next(path, mode));       \
    }                                                                                        \
    EXPORT FILE *fopen##size(const char *path, const char *mode) {                           \
        NEXT(fopen##size);                                                                   \
        return opened_stream(path, mode, next(path, mode));                                  \
    }                                                                                        \
    EXPORT FILE *freopen##size(const char *path, const char *mode, FILE *stream) {           \
        NEXT(freopen##size);                                                                 \
        return opened_stream(path, mode, next(path, mode, stream));                          \
    }

WRAP_OPENING()
#ifdef __GLIBC__
WRAP_OPENING(64)
#endif

/* The child opens this file before it has the hook. */
EXPORT int posix_spawn_file_actions_addopen(posix_spawn_file_actions_t *actions, int descriptor, const char *path,
                                            int flags, mode_t mode) {
    NEXT(posix_spawn_file_actions_addopen);
    int saved = errno;
    int absent = !(flags & O_CREAT) && RAW(SYS_faccessat, AT_FDCWD, (long)path, F_OK);
    note_open(0, AT_FDCWD, path, flags, absent ? errno : 0);
    errno = saved;
    return next(actions, descriptor, path, flags, mode);
}

/* A file that gets another name can be read under it. */
static int named(int from_folder, const char *from, int to_folder, const char *to, int result) {
    note_answer(0, from_folder, from, READ, result ? errno : 0);
    if (!result) note_access(0, to_folder, to, WROTE);
    return result;
}

EXPORT int link(const char *from, const char *to) {
    NEXT(link);
    return named(AT_FDCWD, from, AT_FDCWD, to, next(from, to));
}

EXPORT int linkat(int from_folder, const char *from, int to_folder, const char *to, int flags) {
    NEXT(linkat);
    return named(from_folder, from, to_folder, to, next(from_folder, from, to_folder, to, flags));
}

EXPORT int rename(const char *from, const char *to) {
    NEXT(rename);
    return named(AT_FDCWD, from, AT_FDCWD, to, next(from, to));
}

EXPORT int renameat(int from_folder, const char *from, int to_folder, const char *to) {
    NEXT(renameat);
    return named(from_folder, from, to_folder, to, next(from_folder, from, to_folder, to));
}

EXPORT int renameat2(int from_folder, const char *from, int to_folder, const char *to, unsigned flags) {
    NEXT(renameat2);
    /* Programs look for this function at run time, and must not call into nothing where the library lacks it. */
    int result = next ? next(from_folder, from, to_folder, to, flags)
                      : RAW(SYS_renameat2, from_folder, (long)from, to_folder, (long)to, flags);
    return named(from_folder, from, to_folder, to, result);
}
