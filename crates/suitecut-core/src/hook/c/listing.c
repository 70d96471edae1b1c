/* Wraps the functions that list folders. The C library's own calls pass no wrapper, so each needs one. */
#include "hook.h"

#include <dirent.h>
#include <glob.h>
#include <sys/stat.h>
#include <wordexp.h>

EXPORT DIR *opendir(const char *path) {
    NEXT(opendir);
    DIR *folder = next(path);
    note_answer(0, AT_FDCWD, path, LISTED, folder ? 0 : errno);
    return folder;
}

/* As in `asking.c`, the assembler gives the names. The path is recorded first, since a callback may never return. */
#define WRAP(type, name, parameters, arguments, recording)             \
    EXPORT type wrap_##name parameters __asm__(#name);                 \
    type wrap_##name parameters {                                      \
        static type(*next) parameters;                                 \
        attach();                                                      \
        if (!next) next = (type(*) parameters)dlsym(RTLD_NEXT, #name); \
        recording;                                                     \
        return next arguments;                                         \
    }

#define WRAP_LISTING(size)                                                                                          \
    WRAP(int, scandir##size, (const char *path, void *list, void *keep, void *order), (path, list, keep, order),    \
         note_access(0, AT_FDCWD, path, LISTED))                                                                    \
    WRAP(int, scandirat##size, (int folder, const char *path, void *list, void *keep, void *order),                 \
         (folder, path, list, keep, order), note_access(0, folder, path, LISTED))                                   \
    WRAP(int, ftw##size, (const char *path, void *visit, int most), (path, visit, most),                            \
         note_access(0, AT_FDCWD, path, WALKED))                                                                    \
    WRAP(int, nftw##size, (const char *path, void *visit, int most, int flags), (path, visit, most, flags),         \
         note_access(0, AT_FDCWD, path, WALKED))                                                                    \
    WRAP(void *, fts##size##_open, (char *const *paths, int options, void *order), (paths, options, order),         \
         for (char *const *path = paths; *path; path++) note_access(0, AT_FDCWD, *path, WALKED))

WRAP_LISTING()
WRAP_LISTING(64)

EXPORT int wordexp(const char *words, wordexp_t *expanded, int flags) {
    NEXT(wordexp);
    if (strpbrk(words, "*?[")) note_loss(LOST_FILES);
    return next(words, expanded, flags);
}

#ifdef __GLIBC__

/* gettext reads its catalogues from here. */
WRAP(char *, bindtextdomain, (const char *domain, const char *path), (domain, path), note_access(0, AT_FDCWD, path, WALKED))

/* glob can be told to use our wrappers. */
#define WRAP_GLOB(size)                                                                                      \
    EXPORT int glob##size(const char *pattern, int flags, int (*failed)(const char *, int), glob##size##_t *found) { \
        NEXT(glob##size);                                                                                    \
        if (flags & GLOB_ALTDIRFUNC || !found || !journal()) return next(pattern, flags, failed, found);     \
        found->gl_opendir = (void *(*)(const char *))opendir;                                                \
        found->gl_readdir = (struct dirent##size *(*)(void *))readdir##size;                                 \
        found->gl_closedir = (void (*)(void *))closedir;                                                     \
        found->gl_stat = stat##size;                                                                         \
        found->gl_lstat = lstat##size;                                                                       \
        int result = next(pattern, flags | GLOB_ALTDIRFUNC, failed, found);                                  \
        found->gl_flags &= ~GLOB_ALTDIRFUNC;                                                                 \
        return result;                                                                                       \
    }

WRAP_GLOB()
WRAP_GLOB(64)

#else

EXPORT int glob(const char *pattern, int flags, int (*failed)(const char *, int), glob_t *found) {
    NEXT(glob);
    note_loss(LOST_FILES);
    return next(pattern, flags, failed, found);
}

#endif
