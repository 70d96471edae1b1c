/* The journal: one file to which all processes of a test append what they do. `../records.rs` reads this layout.
 *
 * It is a shared mapping, so nothing is lost to a crash, a kill or an exec. What cannot be recorded is marked as lost. */
#ifndef SUITECUT_JOURNAL_H
#define SUITECUT_JOURNAL_H

#undef _FORTIFY_SOURCE
#undef _FILE_OFFSET_BITS
#undef _TIME_BITS
#define _GNU_SOURCE

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdint.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#pragma GCC visibility push(hidden)

enum event {
    STARTED = 'S',     /* a program began with the hook; number: the parent process; text: the program */
    TRACED = 'E',      /* a program began under the tracer; text: the program */
    FORKED = 'K',      /* from the child; number: the parent process */
    FORKING = 'B',     /* from the parent; number: the child, or 0 under the tracer, which does not learn it */
    EXECUTING = 'X',   /* number: the process that will run the program; text: the program */
    EXEC_FAILED = 'F', /* takes back the last EXECUTING */
    SHELLING = 'W',    /* `system` or `popen` is about to start a shell, and will not tell its number */
    DROPPED = 'D',     /* a program got an environment without our variables */
    LOADING = 'L',     /* text: what dlopen was given, made absolute if it has a folder */
    LIBRARY = 'M',     /* text: a loaded shared library */
    ACCESSED = 'O',    /* number: an `enum access`; text: an absolute path, or the name of a VARIABLE */
    COUNTED = 'G',     /* the process wrote coverage; number: some of `enum counting`; text: the file */
    HELD = 'H',        /* a .gcda file that could not be opened follows in pieces; text: the file */
    PIECE = 'I',       /* number: the offset in the last HELD file; text: its bytes */
    RETURNED = 'R',    /* `main` returned */
    UNWOUND = 'U',     /* functions were left by an exception, a panic, longjmp or pthread_exit */
    MARKED = 'P',      /* a new section begins; text: its label */
    THREAD = 'T',      /* strand: the number in the name of its file of calls; number: the thread */
    CODE = 'C',        /* strand: as above; number: where a module's addresses start; text: the module */
};

/* WALKED stands for all that lies below a folder, which the C library reads out of our sight. */
enum access { READ, LISTED, ASKED, MISSING, WROTE, WALKED, VARIABLE };
enum counting { STRAYED = 1, UNLOADING = 2 };
enum loss { LOST_EVENTS = 1, LOST_FILES = 2, LOST_CALLS = 4 };

struct journal {
    uint32_t used; /* bytes of records, which follow this header */
    uint32_t lost;
    uint32_t strands;
    uint32_t marks;
    uint32_t tracers;
    uint32_t keeps_coverage;   /* whether coverage belongs beside the journal */
    char python_path[4072];    /* a folder that every Python is to search first, or "" */
};

struct record {
    uint32_t event; /* written last, so 0 marks a record that was cut short */
    uint32_t length;
    uint32_t process;
    uint32_t strand;
    uint64_t number;
    char text[]; /* padded to a multiple of 8 */
};

/* journal.c */
/* Maps the journal that all later records go to. 0 on failure. */
int open_journal(const char *path);
/* The journal that was opened, or NULL outside a measured test. */
struct journal *journal(void);
const char *journal_path(void);
/* The length of the journal's folder in `journal_path`, with its closing slash. */
size_t folder_length(void);
void note(enum event event, uint32_t strand, uint64_t number, const char *text);
void note_for(pid_t process, enum event event, uint32_t strand, uint64_t number, const char *text);
void note_bytes(pid_t process, enum event event, uint32_t strand, uint64_t number, const char *bytes, uint32_t length);
void note_loss(enum loss loss);
/* Writes the digits of `number` and a NUL, and returns the place of the NUL. */
char *write_number(char *at, uint32_t number);
/* Maps a file for writing. It creates one of `*size` bytes, or if that is 0 opens one and tells its size. */
void *map_file(const char *path, size_t *size);

/* paths.c. A `process` of 0 is this one. A `folder` is one of its descriptors, or AT_FDCWD. */
/* Writes `path` to PATH_MAX bytes at `absolute`. 0 on failure. */
int make_absolute(pid_t process, int folder, const char *path, char *absolute);
void note_access(pid_t process, int folder, const char *path, enum access access);
void note_variable(const char *name);
/* `error` is 0 if the call succeeded. */
void note_answer(pid_t process, int folder, const char *path, enum access access, int error);
void note_open(pid_t process, int folder, const char *path, int flags, int error);
/* Records where symbolic links led an open of this process. */
void note_target(int descriptor, int flags);
int ends_with(const char *text, const char *end);
/* Set while a library is closed, which writes only its own coverage. */
extern int unloading;

/* system_calls.c */
/* A system call that no wrapper sees. It sets errno as `syscall` does. */
long raw_call(long number, const long arguments[6]);
#define RAW(number, ...) raw_call(number, (const long[6]){__VA_ARGS__})

/* A system call that takes a path. `folder`, `path` and `flags` count its arguments from 0; -1 means none. */
struct path_call {
    int number;
    enum { OPENS, OPENS_BY_STRUCT, ASKS, NAMES, EXECUTES } purpose;
    signed char folder, path, flags;
};
extern const struct path_call PATH_CALLS[];
extern const size_t PATH_CALL_COUNT;

/* elf.c */
enum program {
    HOOKABLE,  /* it reaches the system through the shared C library, or is a script */
    TRACEABLE, /* it is static or written in Go, and lies where the tracer's filter looks */
    OPAQUE,
};
enum program kind_of_program(const char *path);

#pragma GCC visibility pop
#endif
