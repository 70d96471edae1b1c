/* Writes down a process's system calls, and replays them. A call that is not listed here ends the transcript. */
#include "transcript.h"

#if defined __x86_64__ && defined __LP64__

#include <fcntl.h>
#include <linux/futex.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>
#include <sys/uio.h>
#include <sys/utsname.h>

__asm__(".pushsection .text\n"
        ".globl untrapped, leave_handler, untrapped_end\n"
        ".hidden untrapped, leave_handler, untrapped_end\n"
        "untrapped:\n"
        "    mov %rdi, %rax; mov %rsi, %rdi; mov %rdx, %rsi; mov %rcx, %rdx\n"
        "    mov %r8, %r10; mov %r9, %r8; mov 8(%rsp), %r9\n"
        "    syscall; ret\n"
        "leave_handler:\n"
        "    mov $15, %eax; syscall; ud2\n"
        "untrapped_end:\n"
        ".popsection\n");

/* The sizes of the kernel's own `struct termios` and `struct sigaction`. */
enum { TERMINAL_BYTES = 36, ACTION_BYTES = 32, STATX_BYTES = 256 };

/* A letter for each argument:
 *   n  a number                                       s  a text
 *   i  bytes that go in; their length comes next      v  the same in pieces
 *   o  bytes that come out; the result is how many    f  `size` bytes that come out, unless it is null */
static const struct shape {
    long number;
    const char *arguments;
    size_t size;
} SHAPES[] = {
    {SYS_read, "non", 0},
    {SYS_write, "nin", 0},
    {SYS_openat, "nsnn", 0},
    {SYS_close, "n", 0},
    {SYS_lseek, "nnn", 0},
    {SYS_newfstatat, "nsfn", sizeof(struct stat)},
    {SYS_fstat, "nf", sizeof(struct stat)},
    {SYS_stat, "sf", sizeof(struct stat)},
    {SYS_lstat, "sf", sizeof(struct stat)},
    {SYS_statx, "nsnnf", STATX_BYTES},
    {SYS_open, "snn", 0},
    {SYS_pread64, "nonn", 0},
    {SYS_pwrite64, "ninn", 0},
    {SYS_writev, "nvn", 0},
    {SYS_access, "sn", 0},
    {SYS_faccessat, "nsn", 0},
    {SYS_getdents64, "non", 0},
    {SYS_getcwd, "on", 0},
    {SYS_readlink, "son", 0},
    {SYS_unlink, "s", 0},
    {SYS_unlinkat, "nsn", 0},
    {SYS_mkdir, "sn", 0},
    {SYS_rmdir, "s", 0},
    {SYS_rename, "ss", 0},
    {SYS_chdir, "s", 0},
    {SYS_chmod, "sn", 0},
    {SYS_fchmod, "nn", 0},
    {SYS_ftruncate, "nn", 0},
    {SYS_fsync, "n", 0},
    {SYS_fadvise64, "nnnn", 0},
    {SYS_dup, "n", 0},
    {SYS_dup2, "nn", 0},
    {SYS_umask, "n", 0},
    {SYS_getpid, "", 0},
    {SYS_getppid, "", 0},
    {SYS_gettid, "", 0},
    {SYS_getuid, "", 0},
    {SYS_geteuid, "", 0},
    {SYS_getgid, "", 0},
    {SYS_getegid, "", 0},
    {SYS_getrandom, "onn", 0},
    {SYS_sched_getaffinity, "nno", 0},
    {SYS_sysinfo, "f", sizeof(struct sysinfo)},
    {SYS_uname, "f", sizeof(struct utsname)},
    {SYS_getrusage, "nf", sizeof(struct rusage)},
    {SYS_clock_gettime, "nf", sizeof(struct timespec)},
};

static char *place, *end;
static int is_replay, is_lost;

void begin_transcript(char *memory, size_t size) {
    place = memory;
    end = memory + size;
}

void begin_replay(void) { is_replay = 1; }

/* The next `size` bytes of the transcript, or null. */
static char *take(size_t size) {
    is_lost |= size > (size_t)(end - place);
    return is_lost ? NULL : (place += size) - size;
}

static void tell(const void *bytes, size_t size) {
    char *written = take(size);
    if (written && is_replay) is_lost = memcmp(written, bytes, size) != 0;
    if (written && !is_replay) memcpy(written, bytes, size);
}

static void hear(void *bytes, size_t size) {
    char *written = take(size);
    if (written) memcpy(is_replay ? bytes : written, is_replay ? written : bytes, size);
}

static void tell_number(long number) { tell(&number, sizeof number); }

static void tell_bytes(const void *bytes, size_t size) {
    tell_number(bytes ? (long)size : -1);
    if (bytes) tell(bytes, size);
}

static long make(long number, const long *a) { return untrapped(number, a[0], a[1], a[2], a[3], a[4], a[5]); }

static long exchange(const struct shape *shape, const long *arguments) {
    long result = 0;
    tell_number(shape->number);
    for (int i = 0; shape->arguments[i]; i++) {
        const char letter = shape->arguments[i], *text = (const char *)arguments[i];
        const struct iovec *pieces = (const struct iovec *)text;
        if (letter == 'n') tell_number(arguments[i]);
        if (letter == 'o' || letter == 'f') tell_number(!text);
        if (letter == 's') tell_bytes(text, text ? strlen(text) : 0);
        if (letter == 'i') tell_bytes(text, arguments[i + 1]);
        for (int piece = 0; letter == 'v' && piece < (int)arguments[i + 1]; piece++)
            tell_bytes(pieces[piece].iov_base, pieces[piece].iov_len);
    }
    if (!is_replay) result = make(shape->number, arguments);
    hear(&result, sizeof result);
    for (int i = 0; shape->arguments[i] && result >= 0; i++) {
        if (shape->arguments[i] == 'o' && arguments[i]) hear((void *)arguments[i], result);
        if (shape->arguments[i] == 'f' && arguments[i]) hear((void *)arguments[i], shape->size);
    }
    return result;
}

/* A replay has no files, so it gets memory with the same content. */
static long map_file(const long *arguments) {
    const long size = arguments[1], rights = arguments[2], flags = arguments[3];
    tell_number(SYS_mmap);
    tell(arguments + 1, 5 * sizeof *arguments);
    long result = is_replay ? 0 : make(SYS_mmap, arguments);
    hear(&result, sizeof result);
    char *content = result < 0 ? NULL : take(size);
    if (!content) return result;
    if (!is_replay) {
        is_lost = CALL(SYS_pread64, arguments[4], content, size, arguments[5]) < 0;
        return result;
    }
    const long own = (flags & MAP_FIXED) | MAP_PRIVATE | MAP_ANONYMOUS;
    result = CALL(SYS_mmap, arguments[0], size, PROT_READ | PROT_WRITE, own, -1);
    if (result >= 0) memcpy((void *)result, content, size);
    is_lost = result < 0 || CALL(SYS_mprotect, result, size, rights) < 0;
    return result;
}

/* Whether a call touches nothing but the process's own memory. */
static int is_private(long number, const long *arguments) {
    switch (number) {
    case SYS_brk:
    case SYS_munmap:
    case SYS_mremap:
    case SYS_mprotect:
    case SYS_madvise:
        return 1;
    case SYS_mmap:
        return (arguments[3] & MAP_ANONYMOUS) != 0;
    default:
        return number == SYS_futex && (int)arguments[1] == FUTEX_WAKE_PRIVATE;
    }
}

static struct shape shape_of(long number, const long *arguments) {
    const int request = (int)arguments[1];
    if (number == SYS_ioctl && request == TCGETS) return (struct shape){number, "nnf", TERMINAL_BYTES};
    if (number == SYS_fcntl && (request == F_GETFD || request == F_GETFL)) return (struct shape){number, "nn", 0};
    if (number == SYS_fcntl && (request == F_SETFD || request == F_SETFL)) return (struct shape){number, "nnn", 0};
    if (number == SYS_prlimit64 && !arguments[2]) return (struct shape){number, "nnnf", sizeof(struct rlimit)};
    for (size_t i = 0; i < sizeof SHAPES / sizeof *SHAPES; i++)
        if (SHAPES[i].number == number) return SHAPES[i];
    return (struct shape){number, NULL, 0};
}

enum passage pass_call(long number, const long arguments[6], long *result) {
    const struct shape shape = shape_of(number, arguments);
    if (shape.arguments) {
        *result = exchange(&shape, arguments);
    } else if (is_private(number, arguments)) {
        *result = make(number, arguments);
    } else if (number == SYS_mmap && !((arguments[3] & MAP_SHARED) && (arguments[2] & PROT_WRITE))) {
        *result = map_file(arguments);
    } else if (number == SYS_rt_sigaction && (int)arguments[0] != SIGSYS) {
        /* It is told, since it decides what a later call does, as when a pipe has no reader. */
        tell_number(number);
        tell_number((int)arguments[0]);
        tell_bytes((void *)arguments[1], ACTION_BYTES);
        *result = make(number, arguments);
    } else if (number == SYS_exit_group) {
        tell_number(number);
        tell_number(arguments[0] & 0xff);
    } else {
        return UNKNOWN;
    }
    return is_lost ? LOST : PASSED;
}

#endif
