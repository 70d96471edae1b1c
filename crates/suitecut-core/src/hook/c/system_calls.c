/* The system calls that take a path, and a way to make one past every wrapper. */
#include "journal.h"

const struct path_call PATH_CALLS[] = {
#ifdef SYS_open
    {SYS_open, OPENS, -1, 0, 1},
    {SYS_stat, ASKS, -1, 0, -1},
    {SYS_lstat, ASKS, -1, 0, -1},
    {SYS_access, ASKS, -1, 0, -1},
    {SYS_readlink, ASKS, -1, 0, -1},
    {SYS_link, NAMES, -1, 0, -1},
    {SYS_rename, NAMES, -1, 0, -1},
#endif
#ifdef SYS_openat2
    {SYS_openat2, OPENS_BY_STRUCT, 0, 1, 2},
#endif
#ifdef SYS_newfstatat
    {SYS_newfstatat, ASKS, 0, 1, -1},
#endif
#ifdef SYS_statx
    {SYS_statx, ASKS, 0, 1, -1},
#endif
#ifdef SYS_faccessat2
    {SYS_faccessat2, ASKS, 0, 1, -1},
#endif
#ifdef SYS_renameat
    {SYS_renameat, NAMES, 0, 1, -1},
#endif
    {SYS_openat, OPENS, 0, 1, 2},
    {SYS_faccessat, ASKS, 0, 1, -1},
    {SYS_readlinkat, ASKS, 0, 1, -1},
    {SYS_chdir, ASKS, -1, 0, -1},
    {SYS_linkat, NAMES, 0, 1, -1},
    {SYS_renameat2, NAMES, 0, 1, -1},
    {SYS_execve, EXECUTES, -1, 0, -1},
    {SYS_execveat, EXECUTES, 0, 1, -1},
};

const size_t PATH_CALL_COUNT = sizeof PATH_CALLS / sizeof *PATH_CALLS;

#if defined __x86_64__ || defined __aarch64__

long raw_call(long number, const long arguments[6]) {
#ifdef __x86_64__
    register long fourth __asm__("r10") = arguments[3];
    register long fifth __asm__("r8") = arguments[4];
    register long sixth __asm__("r9") = arguments[5];
    long result;
    __asm__ volatile("syscall"
                     : "=a"(result)
                     : "a"(number), "D"(arguments[0]), "S"(arguments[1]), "d"(arguments[2]), "r"(fourth), "r"(fifth), "r"(sixth)
                     : "rcx", "r11", "memory");
#else
    register long call __asm__("x8") = number;
    register long first __asm__("x0") = arguments[0];
    register long second __asm__("x1") = arguments[1];
    register long third __asm__("x2") = arguments[2];
    register long fourth __asm__("x3") = arguments[3];
    register long fifth __asm__("x4") = arguments[4];
    register long sixth __asm__("x5") = arguments[5];
    __asm__ volatile("svc 0" : "+r"(first) : "r"(call), "r"(second), "r"(third), "r"(fourth), "r"(fifth), "r"(sixth) : "memory");
    long result = first;
#endif
    if (result >= 0 || result < -4095) return result;
    errno = -result;
    return -1;
}

#else

/* On other processors the hook does not wrap `syscall`. */
long raw_call(long number, const long arguments[6]) {
    return syscall(number, arguments[0], arguments[1], arguments[2], arguments[3], arguments[4], arguments[5]);
}

#endif
