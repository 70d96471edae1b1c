/* Wraps the functions that start a program, so that it runs with the hook or under the tracer.
 *
 * Each program is recorded before it starts. One that then fails to report its own start ran unseen. */
#include "hook.h"

#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>

/* One call of an exec or spawn function. */
struct launch {
    const char *program;
    int searches;
    /* Only for a spawn. */
    pid_t *child;
    const posix_spawn_file_actions_t *actions;
    const posix_spawnattr_t *attributes;
};

/* The file actions of the spawn that this thread is preparing, if they change the folder. */
static __thread __attribute__((tls_model("initial-exec"))) const void *moving_actions;

static int is_runnable(const char *path) {
    int error = RAW(SYS_faccessat, AT_FDCWD, (long)path, X_OK) ? errno : 0;
    if (error) note_answer(0, AT_FDCWD, path, ASKED, error);
    return !error;
}

/* Writes the absolute path of the file that will run. 0 if there is none. */
static int find_program(const struct launch *launch, char *path) {
    char candidate[PATH_MAX];
    const char *name = launch->program;
    const char *folders = value_in(environ, "PATH");
    if (!launch->searches || strchr(name, '/')) {
        int moves = launch->actions && launch->actions == moving_actions && *name != '/';
        return !moves && make_absolute(0, AT_FDCWD, name, path) && is_runnable(path);
    }
    for (folders = folders ? folders : "/bin:/usr/bin";; folders++) {
        size_t length = strcspn(folders, ":");
        if (length + strlen(name) + 2 < sizeof candidate) {
            strcpy(stpcpy(mempcpy(candidate, folders, length), length ? "/" : ""), name);
            if (make_absolute(0, AT_FDCWD, candidate, path) && is_runnable(path)) return 1;
        }
        folders += length;
        if (!*folders) return 0;
    }
}

/* Makes the call itself, and returns its error number. */
static int call(const struct launch *launch, const char *program, char *const arguments[], char *const environment[]) {
    static __typeof__(execve) *next_exec[2];
    static __typeof__(posix_spawn) *next_spawn[2];
    int searches = launch->searches;
    if (launch->child) {
        if (!next_spawn[searches]) next_spawn[searches] = dlsym(RTLD_NEXT, searches ? "posix_spawnp" : "posix_spawn");
        return next_spawn[searches](launch->child, program, launch->actions, launch->attributes, arguments, environment);
    }
    if (!next_exec[searches]) next_exec[searches] = dlsym(RTLD_NEXT, searches ? "execvpe" : "execve");
    next_exec[searches](program, arguments, environment);
    return errno;
}

static int call_tracer(const struct launch *launch, char *path, char *const arguments[], char *const environment[]) {
    char tracer[PATH_MAX + 16];
    size_t count = count_of(arguments);
    char *words[count + 4];
    strcpy(tracer, hook_path());
    strcpy(strrchr(tracer, '/'), "/suitecut-tracer");
    words[0] = tracer;
    words[1] = (char *)journal_path();
    words[2] = path;
    *(char **)mempcpy(words + 3, arguments, count * sizeof *words) = NULL;
    return call(launch, tracer, words, environment);
}

static int start(const struct launch *launch, char *const arguments[], char *const environment[]) {
    char path[PATH_MAX];
    if (!attach() || value_in(environment, UNWATCHED)) return call(launch, launch->program, arguments, environment);
    if (!find_program(launch, path)) *path = 0;
    enum program kind = kind_of_program(path);
    RESTORE(environment);
    if (!launch->child) {
        note_new_libraries();
        note(EXECUTING, 0, getpid(), path);
    }
    int error = kind == TRACEABLE ? call_tracer(launch, path, arguments, restored)
                                  : call(launch, launch->program, arguments, kind == OPAQUE ? environment : restored);
    if (!launch->child) note(EXEC_FAILED, 0, 0, "");
    else if (!error) note(EXECUTING, 0, *launch->child, path);
    return error;
}

EXPORT int execve(const char *program, char *const arguments[], char *const environment[]) {
    errno = start(&(struct launch){.program = program}, arguments, environment);
    return -1;
}

EXPORT int execvpe(const char *program, char *const arguments[], char *const environment[]) {
    errno = start(&(struct launch){.program = program, .searches = 1}, arguments, environment);
    return -1;
}

EXPORT int fexecve(int program, char *const arguments[], char *const environment[]) {
    NEXT(fexecve);
    char path[PATH_MAX];
    if (!make_absolute(0, program, "", path)) *path = 0;
    RESTORE(environment);
    note(EXECUTING, 0, getpid(), path);
    int result = next(program, arguments, restored);
    note(EXEC_FAILED, 0, 0, "");
    return result;
}

EXPORT int execv(const char *program, char *const arguments[]) {
    return execve(program, arguments, environ);
}

EXPORT int execvp(const char *program, char *const arguments[]) {
    return execvpe(program, arguments, environ);
}

/* Gathers the arguments from `first` up to the NULL, and leaves `rest` just behind it. */
#define GATHER_ARGUMENTS                                                     \
    va_list rest;                                                            \
    size_t count = 1;                                                        \
    va_start(rest, first);                                                   \
    while (va_arg(rest, char *)) count++;                                    \
    va_end(rest);                                                            \
    char *arguments[count + 1];                                              \
    arguments[0] = (char *)first;                                            \
    va_start(rest, first);                                                   \
    for (size_t index = 1; index <= count; index++) arguments[index] = va_arg(rest, char *)

EXPORT int execl(const char *program, const char *first, ...) {
    GATHER_ARGUMENTS;
    va_end(rest);
    return execve(program, arguments, environ);
}

EXPORT int execlp(const char *program, const char *first, ...) {
    GATHER_ARGUMENTS;
    va_end(rest);
    return execvpe(program, arguments, environ);
}

EXPORT int execle(const char *program, const char *first, ...) {
    GATHER_ARGUMENTS;
    char *const *environment = va_arg(rest, char *const *);
    va_end(rest);
    return execve(program, arguments, environment);
}

#define WRAP_SPAWN(name, searches)                                                                             \
    EXPORT int name(pid_t *child, const char *program, const posix_spawn_file_actions_t *actions,              \
                    const posix_spawnattr_t *attributes, char *const arguments[], char *const environment[]) { \
        pid_t unwanted;                                                                                        \
        int saved = errno;                                                                                     \
        struct launch launch = {program, searches, child ? child : &unwanted, actions, attributes};            \
        int error = start(&launch, arguments, environment);                                                    \
        moving_actions = NULL;                                                                                 \
        errno = error ? error : saved;                                                                         \
        return error;                                                                                          \
    }

WRAP_SPAWN(posix_spawn, 0)
WRAP_SPAWN(posix_spawnp, 1)

/* After these a relative program is not where we would look for it. It reports itself, or counts as unseen. */
EXPORT int posix_spawn_file_actions_addchdir_np(posix_spawn_file_actions_t *actions, const char *path) {
    NEXT(posix_spawn_file_actions_addchdir_np);
    moving_actions = actions;
    note_access(0, AT_FDCWD, path, ASKED);
    return next ? next(actions, path) : ENOSYS;
}

EXPORT int posix_spawn_file_actions_addfchdir_np(posix_spawn_file_actions_t *actions, int folder) {
    NEXT(posix_spawn_file_actions_addfchdir_np);
    moving_actions = actions;
    return next ? next(actions, folder) : ENOSYS;
}

/* `system` and `popen` take the environment from `environ`, which only a lone thread may swap. */
static char **lend(char *const restored[]) {
    extern char __libc_single_threaded __attribute__((weak, visibility("default")));
    char **own = environ;
    if (restored == own) return own;
    if (&__libc_single_threaded && __libc_single_threaded) environ = (char **)restored;
    else note(DROPPED, 0, 0, "");
    return own;
}

static void note_shell(void) {
    if (attach() && !value_in(environ, UNWATCHED)) note(SHELLING, 0, 0, "");
}

#define WRAP_SHELL(type, name, parameters, arguments) \
    EXPORT type name parameters {                     \
        NEXT(name);                                   \
        RESTORE(environ);                             \
        char **own = lend(restored);                  \
        note_shell();                                 \
        type result = next arguments;                 \
        if (environ == restored) environ = own;       \
        return result;                                \
    }

WRAP_SHELL(int, system, (const char *command), (command))
WRAP_SHELL(FILE *, popen, (const char *command, const char *mode), (command, mode))
