/* Records the files that a process reads, tries to read or lists, and that it wrote its coverage. */
#include "hook.h"

#include <dirent.h>
#include <stdio.h>

#define REMEMBERED 1024

static int read_descriptor(int descriptor, char *path) {
    char link[32] = "/proc/self/fd/";
    write_number(link + strlen(link), descriptor);
    ssize_t length = readlink(link, path, PATH_MAX - 1);
    path[length < 0 ? 0 : length] = 0;
    return length > 0;
}

int make_absolute(int folder, const char *path, char *absolute) {
    size_t length = 0;
    if (*path != '/') {
        if (folder == AT_FDCWD ? !getcwd(absolute, PATH_MAX) : !read_descriptor(folder, absolute)) return 0;
        length = strlen(absolute);
        absolute[length++] = '/';
    }
    if (length + strlen(path) >= PATH_MAX) return 0;
    strcpy(absolute + length, path);
    return 1;
}

/* A loop that opens one file again and again must not fill the journal. */
static void note_once(const char *path, int missing) {
    static uint64_t recent[REMEMBERED];
    uint64_t hash = 0xcbf29ce484222325 + missing;
    for (const char *at = path; *at; at++) hash = (hash ^ (unsigned char)*at) * 0x100000001b3;
    uint64_t *slot = &recent[(hash >> 32) % REMEMBERED];
    if (*slot != hash) note(OPENED, 0, missing, path);
    *slot = hash;
}

/* `descriptor` is the result of opening the path, or -1. It tells where symbolic links led. */
static void note_path(int folder, const char *path, int descriptor) {
    char absolute[PATH_MAX];
    int saved = errno;
    if (!journal() || !path || (descriptor < 0 && saved == EFAULT)) return;
    if (make_absolute(folder, path, absolute)) note_once(absolute, descriptor < 0 && saved == ENOENT);
    else note_loss(LOST_FILES);
    if (descriptor >= 0 && read_descriptor(descriptor, absolute) && *absolute == '/') note_once(absolute, 0);
    errno = saved;
}

/* The folder for the test's coverage lies beside the journal. */
static void note_coverage(const char *path) {
    if (journal()) note(COUNTED, 0, !strncmp(path, journal_path(), strrchr(journal_path(), '/') - journal_path() + 1), "");
}

static int opened(int folder, const char *path, int flags, int descriptor) {
    size_t length = descriptor < 0 ? 0 : strlen(path);
    int reads = (flags & O_ACCMODE) != O_WRONLY && !(flags & (O_TRUNC | O_EXCL));
    if (length > 5 && !strcmp(path + length - 5, ".gcda") && (flags & O_ACCMODE) != O_RDONLY) note_coverage(path);
    else if (reads) note_path(folder, path, descriptor);
    return descriptor;
}

static FILE *opened_stream(const char *path, const char *mode, FILE *stream) {
    int flags = *mode == 'w' ? O_WRONLY : strchr(mode, '+') ? O_RDWR : *mode == 'r' ? O_RDONLY : O_WRONLY;
    if (path) opened(AT_FDCWD, path, flags, stream ? fileno(stream) : -1);
    return stream;
}

#define READ_MODE                                                            \
    va_list rest;                                                            \
    va_start(rest, flags);                                                   \
    int mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, int) : 0; \
    va_end(rest)

/* Each of these exists twice, the second time for large files. The `_2` forms are what _FORTIFY_SOURCE calls. */
#define WRAP_OPENING(size)                                                         \
    EXPORT int open##size(const char *path, int flags, ...) {                      \
        NEXT(open##size);                                                          \
        READ_MODE;                                                                 \
        return opened(AT_FDCWD, path, flags, next(path, flags, mode));             \
    }                                                                              \
    EXPORT int openat##size(int folder, const char *path, int flags, ...) {        \
        NEXT(openat##size);                                                        \
        READ_MODE;                                                                 \
        return opened(folder, path, flags, next(folder, path, flags, mode));       \
    }                                                                              \
    EXPORT int __open##size##_2(const char *path, int flags) {                     \
        NEXT(__open##size##_2);                                                    \
        return opened(AT_FDCWD, path, flags, next(path, flags));                   \
    }                                                                              \
    EXPORT int __openat##size##_2(int folder, const char *path, int flags) {       \
        NEXT(__openat##size##_2);                                                  \
        return opened(folder, path, flags, next(folder, path, flags));             \
    }                                                                              \
    EXPORT FILE *fopen##size(const char *path, const char *mode) {                 \
        NEXT(fopen##size);                                                         \
        return opened_stream(path, mode, next(path, mode));                        \
    }                                                                              \
    EXPORT FILE *freopen##size(const char *path, const char *mode, FILE *stream) { \
        NEXT(freopen##size);                                                       \
        return opened_stream(path, mode, next(path, mode, stream));                \
    }                                                                              \
    EXPORT int scandir##size(const char *path, struct dirent##size ***list, int (*keep)(const struct dirent##size *), \
                             int (*order)(const struct dirent##size **, const struct dirent##size **)) {              \
        NEXT(scandir##size);                                                       \
        note_path(AT_FDCWD, path, -1);                                             \
        return next(path, list, keep, order);                                      \
    }

WRAP_OPENING()
#ifdef __GLIBC__
WRAP_OPENING(64)
#endif

EXPORT DIR *opendir(const char *path) {
    NEXT(opendir);
    DIR *folder = next(path);
    note_path(AT_FDCWD, path, folder ? dirfd(folder) : -1);
    return folder;
}

/* A file that gets another name can be read under it. */
#define WRAP_NAMING(name)                                                                      \
    EXPORT int name(const char *from, const char *to) {                                        \
        NEXT(name);                                                                            \
        int result = next(from, to);                                                           \
        note_path(AT_FDCWD, from, -1);                                                         \
        return result;                                                                         \
    }

WRAP_NAMING(link)
WRAP_NAMING(rename)

EXPORT int linkat(int from_folder, const char *from, int to_folder, const char *to, int flags) {
    NEXT(linkat);
    int result = next(from_folder, from, to_folder, to, flags);
    note_path(from_folder, from, -1);
    return result;
}
