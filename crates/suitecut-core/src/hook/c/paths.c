/* Turns what a call did with a path into records. */
#include "journal.h"

#include <sys/stat.h>

#define REMEMBERED 4096

int unloading;

/* Of the system's own files only the reads count, since the searches would be most of every journal. `../access.rs` has
 * the same list. */
static const char *const SYSTEM_FOLDERS[] = {"/usr/include/", "/usr/lib/", "/usr/share/", "/lib/", "/etc/", "/proc/", "/sys/"};

static int starts_with(const char *text, const char *start) {
    return !strncmp(text, start, strlen(start));
}

int ends_with(const char *text, const char *end) {
    size_t length = strlen(text);
    return length >= strlen(end) && !strcmp(text + length - strlen(end), end);
}

static int read_descriptor(pid_t process, int descriptor, char *path) {
    char link[48];
    char *end = stpcpy(link, "/proc/");
    end = process ? write_number(end, process) : stpcpy(end, "self");
    if (descriptor == AT_FDCWD) strcpy(end, "/cwd");
    else write_number(stpcpy(end, "/fd/"), descriptor);
    long length = RAW(SYS_readlinkat, AT_FDCWD, (long)link, (long)path, PATH_MAX - 1);
    path[length < 0 ? 0 : length] = 0;
    return *path == '/';
}

int make_absolute(pid_t process, int folder, const char *path, char *absolute) {
    size_t length = 0;
    if (*path != '/') {
        /* Only /proc knows where a working folder was that has been deleted. */
        int known = !process && folder == AT_FDCWD && RAW(SYS_getcwd, (long)absolute, PATH_MAX) > 0;
        if (!known && !read_descriptor(process, folder, absolute)) return 0;
        length = strlen(absolute);
        absolute[length++] = '/';
    }
    if (length + strlen(path) >= PATH_MAX) return 0;
    strcpy(absolute + length, path);
    return 1;
}

static int belongs_to_system(const char *path) {
    for (size_t index = 0; index < sizeof SYSTEM_FOLDERS / sizeof *SYSTEM_FOLDERS; index++)
        if (starts_with(path, SYSTEM_FOLDERS[index])) return 1;
    return 0;
}

/* A loop that opens one file again and again must not fill the journal. Each section starts afresh. */
static void note_once(pid_t process, const char *path, enum access access) {
    static uint64_t recent[REMEMBERED];
    if (belongs_to_system(path) && (access != READ || starts_with(path, "/proc/") || starts_with(path, "/sys/"))) return;
    uint64_t hash = (0xcbf29ce484222325 ^ ((uint64_t)journal()->marks << 8 | access)) * 0x9e3779b97f4a7c15;
    for (const char *at = path; *at; at++) hash = (hash ^ (unsigned char)*at) * 0x100000001b3;
    uint64_t *slot = &recent[(hash ^ hash >> 32) % REMEMBERED];
    if (*slot != hash) note_for(process, ACCESSED, 0, access, path);
    *slot = hash;
}

void note_access(pid_t process, int folder, const char *path, enum access access) {
    char absolute[PATH_MAX];
    int saved = errno;
    /* With an empty path, a call asks about a descriptor, whose opening was recorded. */
    if (journal() && path && *path) {
        if (make_absolute(process, folder, path, absolute)) note_once(process, absolute, access);
        else note_loss(LOST_FILES);
    }
    errno = saved;
}

void note_variable(const char *name) {
    if (journal()) note_once(0, name, VARIABLE);
}

/* After these errors the arguments name no file, and may not even be readable. */
static int is_misuse(int error) {
    return error == EFAULT || error == EBADF || error == ENAMETOOLONG || error == ENOSYS;
}

void note_answer(pid_t process, int folder, const char *path, enum access access, int error) {
    if (is_misuse(error)) return;
    if (error) access = error == ENOENT || error == ENOTDIR ? MISSING : ASKED;
    note_access(process, folder, path, access);
}

static int writes_coverage(const char *path, int flags) {
    if ((flags & O_ACCMODE) == O_RDONLY) return 0;
    /* LLVM's run-time library empties its file at the start, and adds to it at the end. */
    if (ends_with(path, ".profraw")) return !(flags & O_TRUNC);
    return ends_with(path, ".gcda") && (flags & O_ACCMODE) == O_RDWR;
}

static void note_coverage(pid_t process, const char *path) {
    int strayed = journal()->keeps_coverage && strncmp(path, journal_path(), folder_length());
    note_for(process, COUNTED, 0, (strayed ? STRAYED : 0) | (unloading ? UNLOADING : 0), path);
}

static int starts_afresh(int flags) {
    return flags & O_TRUNC || (flags & O_CREAT && flags & O_EXCL);
}

/* The tracer gives only absolute paths, so `folder` is ours. */
static int holds_nothing(int folder, const char *path) {
#ifdef SYS_newfstatat
    struct stat about;
    int saved = errno;
    int is_empty = RAW(SYS_newfstatat, folder, (long)path, (long)&about) || (S_ISREG(about.st_mode) && !about.st_size);
    errno = saved;
    return is_empty;
#else
    return 0;
#endif
}

static void note_open_for_writing(pid_t process, int folder, const char *path, int flags) {
    if (!starts_afresh(flags)) {
        /* What was there stays, and the process may read it later. */
        int reads = (flags & O_ACCMODE) == O_RDWR && !holds_nothing(folder, path);
        note_access(process, folder, path, reads ? READ : ASKED);
    } else if (!(flags & O_CREAT)) {
        note_access(process, folder, path, ASKED);
    }
    note_access(process, folder, path, WROTE);
}

void note_open(pid_t process, int folder, const char *path, int flags, int error) {
    if (!journal() || is_misuse(error) || !path) return;
    if (writes_coverage(path, flags)) {
        if (!error) note_coverage(process, path);
    } else if (error || flags & O_PATH || (flags & O_TMPFILE) == O_TMPFILE) {
        note_answer(process, folder, path, ASKED, error);
    } else if ((flags & O_ACCMODE) == O_RDONLY) {
        note_access(process, folder, path, READ);
    } else {
        note_open_for_writing(process, folder, path, flags);
    }
}

void note_target(int descriptor, int flags) {
    char path[PATH_MAX];
    int saved = errno;
    int reads = descriptor >= 0 && (flags & O_ACCMODE) == O_RDONLY && !(flags & O_PATH);
    if (reads && journal() && read_descriptor(0, descriptor, path)) note_once(0, path, READ);
    errno = saved;
}
