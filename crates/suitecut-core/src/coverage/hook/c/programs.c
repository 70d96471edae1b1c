/* Records each program that a process starts. One that then fails to report its own start ran without the hook. */
#include "hook.h"

#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>

/* The value that an environment gives to `name`, which ends in '='. */
static const char *value_in(char *const environment[], const char *name) {
    for (; environment && *environment; environment++)
        if (!strncmp(*environment, name, strlen(name))) return *environment + strlen(name);
    return "";
}

static void check_environment(char *const environment[]) {
    if (!journal()) return;
    if (strcmp(value_in(environment, "SUITECUT_JOURNAL="), journal_path()) ||
        !strstr(value_in(environment, "LD_PRELOAD="), "/suitecut-hook"))
        note(DROPPED, 0, 0, "");
}

static void note_program(pid_t process, const char *program, char *const environment[]) {
    char path[PATH_MAX];
    int saved = errno;
    check_environment(environment);
    note(EXECUTING, 0, process, strchr(program, '/') && make_absolute(AT_FDCWD, program, path) ? path : program);
    errno = saved;
}

static int exec_failed(int result) {
    note(EXEC_FAILED, 0, 0, "");
    return result;
}

EXPORT int execve(const char *program, char *const arguments[], char *const environment[]) {
    NEXT(execve);
    note_program(getpid(), program, environment);
    return exec_failed(next(program, arguments, environment));
}

EXPORT int execvpe(const char *program, char *const arguments[], char *const environment[]) {
    NEXT(execvpe);
    note_program(getpid(), program, environment);
    return exec_failed(next(program, arguments, environment));
}

EXPORT int fexecve(int program, char *const arguments[], char *const environment[]) {
    NEXT(fexecve);
    note_program(getpid(), "", environment);
    return exec_failed(next(program, arguments, environment));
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

#define WRAP_SPAWN(name)                                                                                     \
    EXPORT int name(pid_t *child, const char *program, const posix_spawn_file_actions_t *actions,            \
                    const posix_spawnattr_t *attributes, char *const arguments[], char *const environment[]) { \
        NEXT(name);                                                                                          \
        pid_t spawned;                                                                                       \
        int error = next(&spawned, program, actions, attributes, arguments, environment);                    \
        if (error) return error;                                                                             \
        note_program(spawned, program, environment);                                                         \
        if (child) *child = spawned;                                                                         \
        return 0;                                                                                            \
    }

WRAP_SPAWN(posix_spawn)
WRAP_SPAWN(posix_spawnp)

/* These two start the system's shell, which loads the hook if the environment still names it. */
EXPORT int system(const char *command) {
    NEXT(system);
    check_environment(environ);
    return next(command);
}

EXPORT FILE *popen(const char *command, const char *mode) {
    NEXT(popen);
    check_environment(environ);
    return next(command, mode);
}
