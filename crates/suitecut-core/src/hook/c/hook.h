/* The library that is preloaded into every process of a test.
 *
 * It must not change what a test does: it keeps no descriptor open, never allocates, never prints and leaves errno
 * alone. */
#ifndef SUITECUT_HOOK_H
#define SUITECUT_HOOK_H

#include "journal.h"

#include <dlfcn.h>
#include <link.h>
#include <stdarg.h>

#define EXPORT __attribute__((visibility("default")))

/* Declares `next`, the function of this name that the program would have called without us, and attaches. */
#define NEXT(name)                 \
    static __typeof__(name) *next; \
    attach();                      \
    if (!next) next = (__typeof__(name) *)dlsym(RTLD_NEXT, #name)

#pragma GCC visibility push(hidden)

/* process.c */
/* Opens the journal and records the start of this process, the first time. Returns `journal()`.
 * Each wrapper calls this before it records, since the constructors of other libraries can run before ours. */
struct journal *attach(void);
/* How often a library was closed. Its addresses may then be given to another. */
extern uint32_t unloads;
/* Records the libraries that dlopen has loaded since the last time. */
void note_new_libraries(void);

/* environment.c */
/* Whoever starts a program with this variable does not want it watched. */
#define UNWATCHED "SUITECUT_UNWATCHED"
const char *value_in(char *const environment[], const char *name);
/* Takes out what `restore` put in. Returns the path of the journal, or NULL. */
const char *hide_restored(void);
const char *hook_path(void);
size_t count_of(char *const words[]);
/* Whether a program with this environment would report to our journal. */
int carries_hook(char *const environment[]);
char *const *restore(char *const environment[], char **entries, char *text);
/* Declares `restored`, the environment with our variables put back. It lies on the stack, since vfork allows no more. */
#define RESTORE(environment)                                                                 \
    const char *preloaded = value_in(environment, "LD_PRELOAD");                             \
    int intact = carries_hook(environment);                                                  \
    char *entries[intact ? 1 : count_of(environment) + 4];                                   \
    char text[intact ? 1 : strlen(preloaded ? preloaded : "") + 2 * PATH_MAX + 64];          \
    char *const *restored = intact ? environment : restore(environment, entries, text)

/* reading.c */
void note_reading(const char *name);
/* Records the readings that were held back. */
void note_pending_readings(void);

/* counters.c */
/* Whether .gcda files are sent to the test's folder by us, and not by GCOV_PREFIX. */
int redirects_counters(void);
int is_counters(const char *path, int flags);
int open_counters(const char *path, int flags, int mode);

#pragma GCC visibility pop
#endif
