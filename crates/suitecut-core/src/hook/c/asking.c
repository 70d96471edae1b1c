/* Wraps the functions that ask about a path, and `syscall`, through which a program can do all the same. */
#include "hook.h"

/* The wrappers get their names from the assembler, since C libraries differ in how they declare these functions.
 * Programs look for the newer ones at run time, so one that the library lacks must fail as an old kernel would. */
#define WRAP(type, name, parameters, arguments, folder, failure)         \
    EXPORT type wrap_##name parameters __asm__(#name);                   \
    type wrap_##name parameters {                                        \
        static type(*next) parameters;                                   \
        attach();                                                        \
        if (!next) next = (type(*) parameters)dlsym(RTLD_NEXT, #name);   \
        if (!next) errno = ENOSYS;                                       \
        type result = next ? next arguments : failure;                   \
        note_answer(0, folder, path, ASKED, result == failure ? errno : 0); \
        return result;                                                   \
    }

#define WRAP_PATH(name) WRAP(int, name, (const char *path), (path), AT_FDCWD, -1)
#define WRAP_MODE(name) WRAP(int, name, (const char *path, int mode), (path, mode), AT_FDCWD, -1)
#define WRAP_STAT(name) WRAP(int, name, (const char *path, void *about), (path, about), AT_FDCWD, -1)
#define WRAP_STAT_AT(name) \
    WRAP(int, name, (int folder, const char *path, void *about, int flags), (folder, path, about, flags), folder, -1)
/* Programs that were built against glibc before 2.33 call these. */
#define WRAP_OLD_STAT(name) WRAP(int, name, (int version, const char *path, void *about), (version, path, about), AT_FDCWD, -1)
#define WRAP_OLD_STAT_AT(name)                                                      \
    WRAP(int, name, (int version, int folder, const char *path, void *about, int flags), \
         (version, folder, path, about, flags), folder, -1)

WRAP_STAT(stat)
WRAP_STAT(stat64)
WRAP_STAT(lstat)
WRAP_STAT(lstat64)
WRAP_STAT_AT(fstatat)
WRAP_STAT_AT(fstatat64)
WRAP_OLD_STAT(__xstat)
WRAP_OLD_STAT(__xstat64)
WRAP_OLD_STAT(__lxstat)
WRAP_OLD_STAT(__lxstat64)
WRAP_OLD_STAT_AT(__fxstatat)
WRAP_OLD_STAT_AT(__fxstatat64)
WRAP(int, statx, (int folder, const char *path, int flags, unsigned mask, void *about), (folder, path, flags, mask, about),
     folder, -1)

WRAP_MODE(eaccess)
WRAP_MODE(euidaccess)
WRAP(int, faccessat, (int folder, const char *path, int mode, int flags), (folder, path, mode, flags), folder, -1)

WRAP(ssize_t, readlinkat, (int folder, const char *path, char *target, size_t size), (folder, path, target, size), folder, -1)
WRAP(ssize_t, __readlink_chk, (const char *path, char *target, size_t size, size_t room), (path, target, size, room),
     AT_FDCWD, -1)
WRAP(ssize_t, __readlinkat_chk, (int folder, const char *path, char *target, size_t size, size_t room),
     (folder, path, target, size, room), folder, -1)
WRAP(char *, realpath, (const char *path, char *real), (path, real), AT_FDCWD, NULL)
WRAP(char *, __realpath_chk, (const char *path, char *real, size_t room), (path, real, room), AT_FDCWD, NULL)
WRAP(char *, canonicalize_file_name, (const char *path), (path), AT_FDCWD, NULL)

/* These do something else, but fail if nothing is there. */
WRAP_PATH(unlink)
WRAP_PATH(remove)
WRAP_PATH(rmdir)
WRAP_MODE(chmod)
WRAP(int, unlinkat, (int folder, const char *path, int flags), (folder, path, flags), folder, -1)

/* Allocators call this while they start, when `dlsym` must not allocate. */
EXPORT ssize_t readlink(const char *path, char *target, size_t size) {
    static __typeof__(readlink) *next;
    int is_early = path && !strncmp(path, "/etc/", 5);
    if (is_early) return RAW(SYS_readlinkat, AT_FDCWD, (long)path, (long)target, size);
    attach();
    if (!next) next = (__typeof__(readlink) *)dlsym(RTLD_NEXT, "readlink");
    ssize_t length = next(path, target, size);
    note_answer(0, AT_FDCWD, path, ASKED, length < 0 ? errno : 0);
    return length;
}

EXPORT int chdir(const char *path) {
    NEXT(chdir);
    int result = next(path);
    note_answer(0, AT_FDCWD, result ? path : ".", ASKED, result ? errno : 0);
    return result;
}

/* A process that runs many tests parts them by asking for a path that begins so. */
#define MARK "/suitecut-mark/"
/* One that has its own copy of the environment tells so of each variable that is read there. */
#define READING "/suitecut-variable/"

EXPORT int access(const char *path, int mode) {
    NEXT(access);
    int result = next(path, mode);
    int error = result ? errno : 0;
    if (error != EFAULT && !strncmp(path, READING, strlen(READING))) {
        note_variable(path + strlen(READING));
    } else if (error == EFAULT || strncmp(path, MARK, strlen(MARK))) {
        note_answer(0, AT_FDCWD, path, ASKED, error);
    } else if (journal()) {
        note_new_libraries();
        note_pending_readings();
        note(MARKED, 0, 0, path + strlen(MARK));
        __atomic_fetch_add(&journal()->marks, 1, __ATOMIC_RELAXED);
    }
    return result;
}

#if defined __x86_64__ || defined __aarch64__

#define IO_URING_SETUP 425
#define IO_URING_POLLS 2

static void note_path_call(const struct path_call *call, const long arguments[6], long result) {
    int error = result < 0 ? errno : 0;
    int folder = call->folder < 0 ? AT_FDCWD : arguments[call->folder];
    const char *path = (const char *)arguments[call->path];
    if (error == EFAULT || error == ENOSYS) return;
    if (call->purpose == OPENS || call->purpose == OPENS_BY_STRUCT) {
        int flags = call->purpose == OPENS ? arguments[call->flags] : *(const uint64_t *)arguments[call->flags];
        note_open(0, folder, path, flags, error);
        note_target(result, flags);
    } else {
        note_answer(0, folder, path, call->purpose == NAMES ? READ : ASKED, error);
    }
}

/* Through io_uring a process opens files with no call at all. libuv does so only with a ring that polls. */
static int ring_may_open(const uint32_t *parameters) {
    extern unsigned uv_version(void) __attribute__((weak, visibility("default")));
    return !uv_version || parameters[2] & IO_URING_POLLS;
}

EXPORT long syscall(long number, ...) {
    long arguments[6];
    va_list rest;
    va_start(rest, number);
    for (int index = 0; index < 6; index++) arguments[index] = va_arg(rest, long);
    va_end(rest);
    const struct path_call *call = NULL;
    for (size_t index = 0; index < PATH_CALL_COUNT; index++)
        if (PATH_CALLS[index].number == number) call = &PATH_CALLS[index];
    if (call || number == IO_URING_SETUP) attach();
    if (call && call->purpose == EXECUTES) note(EXECUTING, 0, getpid(), "");
    long result = raw_call(number, arguments);
    if (call && call->purpose == EXECUTES) note(EXEC_FAILED, 0, 0, "");
    if (call) note_path_call(call, arguments, result);
    if (number == IO_URING_SETUP && result >= 0 && ring_may_open((const uint32_t *)arguments[1])) note_loss(LOST_FILES);
    return result;
}

#endif
