/* The library that `collect` preloads into every process of a test.
 *
 * It must not change what a test does: it keeps no descriptor open, never allocates, never prints and leaves errno
 * alone. All that it records goes into shared file mappings, so nothing is lost to a crash, a kill or an exec.
 * Whatever it cannot record it reports as lost. `../journal.rs` and `../calls.rs` read these layouts. */
#ifndef SUITECUT_HOOK_H
#define SUITECUT_HOOK_H

#undef _FORTIFY_SOURCE
#undef _FILE_OFFSET_BITS
#undef _TIME_BITS
#define _GNU_SOURCE

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdarg.h>
#include <stdint.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define EXPORT __attribute__((visibility("default")))

/* Declares `next`, the function of this name that the program would have called without us. */
#define NEXT(name)                \
    static __typeof__(name) *next; \
    if (!next) next = (__typeof__(name) *)dlsym(RTLD_NEXT, #name)

enum event {
    STARTED = 'S',     /* a program began; number: the parent process; text: the program */
    FORKED = 'K',      /* number: the parent process */
    EXECUTING = 'X',   /* number: the process that will run the program; text: the program as named */
    EXEC_FAILED = 'F', /* takes back the last EXECUTING */
    DROPPED = 'D',     /* a program got an environment without our variables */
    LIBRARY = 'M',     /* text: a loaded shared library */
    OPENED = 'O',      /* text: an absolute path; number: 1 if nothing was there */
    COUNTED = 'G',     /* the process wrote coverage; number: 1 if into the test's own folder */
    THREAD = 'T',      /* strand: the number in the name of its file of calls; number: the thread */
    CODE = 'C',        /* strand: as above; number: where a module's addresses start; text: the module */
};

enum loss { LOST_EVENTS = 1, LOST_FILES = 2, LOST_CALLS = 4 };

struct journal {
    uint32_t used; /* bytes of records, which follow this header */
    uint32_t lost;
    uint32_t strands;
    uint32_t unused;
};

struct record {
    uint32_t event; /* written last, so 0 marks a record that was cut short */
    uint32_t length;
    uint32_t process;
    uint32_t strand;
    uint64_t number;
    char text[]; /* padded to a multiple of 8 */
};

/* How often a library was closed. Its addresses may then be given to another. */
extern __attribute__((visibility("hidden"))) uint32_t unloads;

/* The journal, or NULL outside a measured test. The first call sets the process up. */
struct journal *journal(void);
const char *journal_path(void);
void note(enum event event, uint32_t strand, uint64_t number, const char *text);
void note_loss(enum loss loss);
/* Writes `path`, taken from the open folder `folder` or AT_FDCWD, to PATH_MAX bytes at `absolute`. 0 on failure. */
int make_absolute(int folder, const char *path, char *absolute);
/* Writes the digits of `number` and a NUL. */
void write_number(char *at, uint32_t number);
/* Maps a whole file for writing, first creating it with `size` bytes if `create`. NULL on failure. */
void *map_file(const char *path, size_t size, int create);

#endif
