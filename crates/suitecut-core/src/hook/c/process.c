/* The start of each process, its forks and the libraries that it loads. */
#include "hook.h"

#include <pthread.h>

static pid_t process;
/* The process that has called dlopen since the libraries were last recorded. */
static pid_t loader;

uint32_t unloads;

static int note_library(struct dl_phdr_info *library, size_t size, void *unused) {
    char path[PATH_MAX];
    /* The program has no name here, and the kernel's own library no folder. */
    if (!strchr(library->dlpi_name, '/')) return 0;
    if (make_absolute(0, AT_FDCWD, library->dlpi_name, path)) note(LIBRARY, 0, 0, path);
    else note_loss(LOST_FILES);
    return 0;
}

void note_new_libraries(void) {
    int saved = errno;
    /* In the child of a fork, the loader's lock may be held by a thread that is gone. */
    if (loader && loader == getpid()) {
        loader = 0;
        dl_iterate_phdr(note_library, NULL);
    }
    errno = saved;
}

static void note_fork(void) {
    note(FORKED, 0, process, "");
    process = getpid();
}

/* The C library reads locales, converters and time zones from where these say, past every wrapper. */
static void note_folders_of_library(void) {
    static const char *const NAMES[] = {"LOCPATH", "GCONV_PATH", "TZDIR", "TZ"};
    char folder[PATH_MAX];
    for (size_t index = 0; index < sizeof NAMES / sizeof *NAMES; index++) {
        const char *list = value_in(environ, NAMES[index]);
        while (list && *list) {
            size_t length = strcspn(list, ":");
            if (length < sizeof folder) {
                *(char *)mempcpy(folder, list, length) = 0;
                if (*folder == '/' || strcmp(NAMES[index], "TZ")) note_access(0, AT_FDCWD, folder, WALKED);
            }
            list += length + (list[length] == ':');
        }
    }
}

static void start(void) {
    char program[PATH_MAX];
    const char *path = hide_restored();
    if (value_in(environ, UNWATCHED) || !open_journal(path)) return;
    process = getpid();
    long length = RAW(SYS_readlinkat, AT_FDCWD, (long)"/proc/self/exe", (long)program, sizeof program - 1);
    program[length < 0 ? 0 : length] = 0;
    note(STARTED, 0, getppid(), program);
    dl_iterate_phdr(note_library, NULL);
    note_folders_of_library();
    note_pending_readings();
    pthread_atfork(NULL, NULL, note_fork);
}

struct journal *attach(void) {
    /* No second thread exists before the constructors have run. */
    static int started;
    if (!started && environ) {
        int saved = errno;
        started = 1;
        start();
        errno = saved;
    }
    return journal();
}

__attribute__((constructor)) static void at_load(void) {
    attach();
}

__attribute__((destructor)) static void at_exit(void) {
    note_new_libraries();
    note_pending_readings();
}

/* The child reports itself, but it may not have run yet when the test ends. */
EXPORT pid_t fork(void) {
    NEXT(fork);
    pid_t child = next();
    if (child > 0) note(FORKING, 0, child, "");
    return child;
}

static __attribute__((noinline)) void note_loading(const char *name) {
    char path[PATH_MAX];
    if (!name || !journal()) return;
    int saved = errno;
    loader = getpid();
    note(LOADING, 0, 0, strchr(name, '/') && *name != '$' && make_absolute(0, AT_FDCWD, name, path) ? path : name);
    errno = saved;
}

/* dlopen uses the search path of its caller, so it must be reached by a jump and nothing can follow it. */
EXPORT void *dlopen(const char *name, int flags) {
    NEXT(dlopen);
    note_loading(name);
    return next(name, flags);
}

EXPORT int dlclose(void *library) {
    NEXT(dlclose);
    note_new_libraries();
    __atomic_fetch_add(&unloading, 1, __ATOMIC_RELAXED);
    int result = next(library);
    __atomic_fetch_sub(&unloading, 1, __ATOMIC_RELAXED);
    __atomic_fetch_add(&unloads, 1, __ATOMIC_RELAXED);
    return result;
}

/* AddressSanitizer otherwise refuses to start behind a preloaded library. */
EXPORT const char *__asan_default_options(void) {
    return "verify_asan_link_order=0";
}
