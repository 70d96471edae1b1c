/* Sends each .gcda file to the test's own folder, whatever has become of the process's environment. */
#include "hook.h"

int redirects_counters(void) {
    if (!journal() || !journal()->keeps_coverage) return 0;
    /* A test that sets a prefix of its own wants to find the files there. */
    const char *prefix = value_in(environ, "GCOV_PREFIX");
    return !prefix || !strncmp(prefix, journal_path(), folder_length());
}

int is_counters(const char *path, int flags) {
    if ((flags & O_ACCMODE) != O_RDWR || !path || !ends_with(path, ".gcda") || !redirects_counters()) return 0;
    return strncmp(path, journal_path(), folder_length()) != 0;
}

static void make_folders_of(char *path) {
    for (char *slash = strchr(path + folder_length(), '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = 0;
        RAW(SYS_mkdirat, AT_FDCWD, (long)path, 0777);
        *slash = '/';
    }
}

int open_counters(const char *path, int flags, int mode) {
    char moved[2 * PATH_MAX];
    char *end = stpcpy(mempcpy(moved, journal_path(), folder_length()), "counters");
    if (!make_absolute(0, AT_FDCWD, path, end)) return -1;
    int file = RAW(SYS_openat, AT_FDCWD, (long)moved, flags, mode);
    if (file < 0 && errno == ENOENT && flags & O_CREAT) {
        make_folders_of(moved);
        file = RAW(SYS_openat, AT_FDCWD, (long)moved, flags, mode);
    }
    if (file >= 0) note_open(0, AT_FDCWD, moved, flags, 0);
    return file;
}
