/* Wraps `getenv`, to record what is read, and to give the coverage libraries and Python their settings without changing
 * the environment. */
#include "hook.h"

#include <sys/auxv.h>

static const char *profile_file(void) {
    static char pattern[PATH_MAX];
    if (!attach() || !journal()->keeps_coverage) return NULL;
    strcpy(mempcpy(pattern, journal_path(), folder_length()), "profiles/%p.profraw");
    return pattern;
}

static const char *python_path(const char *given) {
    static char joined[8 * PATH_MAX];
    const char *lent = attach() ? journal()->python_path : "";
    if (!*lent || (given && strstr(given, lent))) return given;
    if (!given || !*given) return lent;
    if (strlen(lent) + strlen(given) + 2 > sizeof joined) {
        note(DROPPED, 0, 0, "");
        return given;
    }
    strcpy(stpcpy(stpcpy(joined, lent), ":"), given);
    return joined;
}

static int is_named(const char *name, const char *wanted) {
    while (*name && *name == *wanted) name++, wanted++;
    return *name == *wanted;
}

/* It attaches only for our own variables, since allocators and sanitizers ask for theirs before the C library works. */
EXPORT char *getenv(const char *name) {
    const char *value = *name ? value_in(environ, name) : NULL;
    int is_prefix = is_named(name, "GCOV_PREFIX") || is_named(name, "GCOV_PREFIX_STRIP");
    if (*name) note_reading(name);
    /* GCC 12's run-time library aborts on a prefix if the program was built with a relative -fprofile-dir. */
    if (is_prefix && attach() && redirects_counters()) value = NULL;
    else if (is_named(name, "LLVM_PROFILE_FILE") && !value) value = profile_file();
    else if (is_named(name, "PYTHONPATH")) value = python_path(value);
    return (char *)value;
}

EXPORT char *secure_getenv(const char *name) {
    return getauxval(AT_SECURE) ? NULL : getenv(name);
}
