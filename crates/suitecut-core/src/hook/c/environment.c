/* Follows a program that is given an environment of its own.
 *
 * Our variables are put back for the exec, and the new process takes them out again before its own code runs. What
 * the coverage libraries need, they get from `variables.c`, so no program finds a variable that it was not given. */
#include "hook.h"

#define JOURNAL "SUITECUT_JOURNAL"
#define HIDDEN_JOURNAL "SUITECUT_HIDDEN_JOURNAL"
#define HIDDEN_PRELOAD "SUITECUT_HIDDEN_PRELOAD"

/* It calls no library function, since allocators and sanitizers ask for variables before those work. */
static const char *value_of(const char *entry, const char *name) {
    while (*name && *entry == *name) entry++, name++;
    return !*name && *entry == '=' ? entry + 1 : NULL;
}

static char *const *entry_in(char *const environment[], const char *name) {
    for (; environment && *environment; environment++)
        if (value_of(*environment, name)) return environment;
    return NULL;
}

const char *value_in(char *const environment[], const char *name) {
    char *const *entry = entry_in(environment, name);
    return entry ? value_of(*entry, name) : NULL;
}

size_t count_of(char *const words[]) {
    size_t count = 0;
    while (words && words[count]) count++;
    return count;
}

static int remember_own_path(struct dl_phdr_info *library, size_t size, void *path) {
    *(const char **)path = library->dlpi_name;
    return ends_with(library->dlpi_name, "/suitecut-hook.so");
}

static const char *own_path = "";

const char *hook_path(void) {
    return own_path;
}

static int preloads_hook(char *const environment[]) {
    const char *preloaded = value_in(environment, "LD_PRELOAD");
    return preloaded && strstr(preloaded, "/suitecut-hook");
}

int carries_hook(char *const environment[]) {
    if (!journal() || value_in(environment, UNWATCHED)) return 1;
    const char *path = value_in(environment, JOURNAL);
    /* Another journal is that of a suitecut which the test runs. */
    if (path && strcmp(path, journal_path())) {
        note(DROPPED, 0, 0, "");
        return 1;
    }
    return path && preloads_hook(environment);
}

char *const *restore(char *const environment[], char **entries, char *text) {
    const char *preloaded = value_in(environment, "LD_PRELOAD");
    int lacks_hook = !preloads_hook(environment);
    char **next = entries;
    for (char *const *entry = environment; entry && *entry; entry++)
        *next++ = lacks_hook && value_of(*entry, "LD_PRELOAD") ? text : *entry;
    if (lacks_hook) {
        if (!preloaded) *next++ = text;
        *next++ = HIDDEN_PRELOAD "=";
        text = stpcpy(text, "LD_PRELOAD=");
        if (preloaded) text = stpcpy(stpcpy(text, preloaded), ":");
        text = stpcpy(text, hook_path()) + 1;
    }
    if (!value_in(environment, JOURNAL)) {
        *next++ = text;
        stpcpy(stpcpy(text, HIDDEN_JOURNAL "="), journal_path());
    }
    *next = NULL;
    return entries;
}

static void remove_variable(const char *name) {
    for (char **entry = (char **)entry_in(environ, name); entry && *entry; entry++) entry[0] = entry[1];
}

const char *hide_restored(void) {
    dl_iterate_phdr(remember_own_path, &own_path);
    const char *preloaded = value_in(environ, "LD_PRELOAD");
    if (preloaded && value_in(environ, HIDDEN_PRELOAD)) {
        char *ours = strrchr(preloaded, ':');
        if (ours) *ours = 0;
        else remove_variable("LD_PRELOAD");
        remove_variable(HIDDEN_PRELOAD);
    }
    const char *path = value_in(environ, HIDDEN_JOURNAL);
    remove_variable(HIDDEN_JOURNAL);
    return path ? path : value_in(environ, JOURNAL);
}
