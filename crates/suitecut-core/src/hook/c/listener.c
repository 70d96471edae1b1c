/* The tracer's filter, and the process that records the calls which it stops. */
#include "journal.h"

#include "listener.h"

#include <linux/seccomp.h>

#if defined SECCOMP_USER_NOTIF_FLAG_CONTINUE && (defined __x86_64__ || defined __aarch64__)

#include <dirent.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <poll.h>
#include <sched.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/utsname.h>
#include <sys/wait.h>

#ifdef __x86_64__
#define OWN_ARCHITECTURE AUDIT_ARCH_X86_64
#else
#define OWN_ARCHITECTURE AUDIT_ARCH_AARCH64
#endif

/* From Linux 5.19: a signal does not break off a call that the listener has taken up. */
#define WAIT_KILLABLE (1 << 5)
#define MOST_INSTRUCTIONS 128

#define LOAD(field, skip) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field) + skip)
#define SKIP_IF(value) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 1, 0)
#define ONLY_IF(value) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, 1)
#define ALLOW BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)
#define STOP BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF)

/* Returns the descriptor on which the stopped calls arrive, or -1. */
static int install_filter(void) {
    static const struct sock_filter HEAD[] = {
        LOAD(arch, 0), SKIP_IF(OWN_ARCHITECTURE), ALLOW, LOAD(instruction_pointer, 4), SKIP_IF(0), ALLOW, LOAD(nr, 0),
    };
    /* A child that shares its parent's memory shares its counters too. */
    static const struct sock_filter FORKS[] = {
#ifdef SYS_fork
        ONLY_IF(SYS_fork), STOP,
#endif
        SKIP_IF(SYS_clone), ALLOW, LOAD(args, 0), BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, CLONE_VM, 0, 1), ALLOW, STOP,
    };
    struct sock_filter code[MOST_INSTRUCTIONS];
    struct sock_filter *end = mempcpy(code, HEAD, sizeof HEAD);
    for (size_t index = 0; index < PATH_CALL_COUNT; index++) {
        *end++ = (struct sock_filter)ONLY_IF(PATH_CALLS[index].number);
        *end++ = (struct sock_filter)STOP;
    }
    end = mempcpy(end, FORKS, sizeof FORKS);
    struct sock_fprog filter = {end - code, code};
    for (long flags = SECCOMP_FILTER_FLAG_NEW_LISTENER | WAIT_KILLABLE;;) {
        int calls = RAW(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, (long)&filter);
        if (calls >= 0) return calls;
        if (errno == EINVAL && flags & WAIT_KILLABLE) flags &= ~WAIT_KILLABLE;
        else if (errno != EACCES || prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)) return -1;
    }
}

/* Reads up to the first page that is not there. */
static ssize_t read_memory(pid_t thread, uint64_t address, void *into, size_t length) {
    size_t first = 4096 - address % 4096 < length ? 4096 - address % 4096 : length;
    struct iovec ours = {into, length};
    struct iovec theirs[] = {{(void *)address, first}, {(void *)(address + first), length - first}};
    return process_vm_readv(thread, &ours, 1, theirs, 2, 0);
}

/* 0 if the call names no path, or we may not see it. */
static int read_path(pid_t thread, uint64_t address, char *path) {
    ssize_t length = read_memory(thread, address, path, PATH_MAX);
    if (length < 0 && errno != EFAULT && errno != ESRCH) note_loss(LOST_EVENTS);
    return length > 0 && memchr(path, 0, length);
}

static pid_t process_of(pid_t thread) {
    char text[512];
    snprintf(text, sizeof text, "/proc/%d/status", thread);
    int file = RAW(SYS_openat, AT_FDCWD, (long)text, O_RDONLY);
    ssize_t length = read(file, text, sizeof text - 1);
    close(file);
    text[length < 0 ? 0 : length] = 0;
    const char *field = strstr(text, "\nTgid:");
    return field ? atoi(field + strlen("\nTgid:")) : thread;
}

static int folder_of(const struct seccomp_data *data, int place) {
    return place < 0 ? AT_FDCWD : (int)data->args[place];
}

/* The call has not run yet, so we ask for ourselves how it will end. */
static int error_of(const char *path, int mode) {
    return RAW(SYS_faccessat, AT_FDCWD, (long)path, mode) ? errno : 0;
}

static void record_exec(pid_t process, const char *path) {
    int error = error_of(path, X_OK);
    if (error) note_answer(process, AT_FDCWD, path, ASKED, error);
    note_for(process, EXECUTING, 0, process, path);
    if (error) note_for(process, EXEC_FAILED, 0, 0, "");
    else if (kind_of_program(path) == TRACEABLE) note_for(process, TRACED, 0, 0, path);
}

static void record_path(pid_t thread, const struct seccomp_data *data, const struct path_call *call) {
    char named[PATH_MAX], path[PATH_MAX];
    pid_t process = process_of(thread);
    if (!read_path(thread, data->args[call->path], named) || (!*named && call->purpose != EXECUTES)) return;
    /* To us, /proc/self would be ourselves. */
    if (!strcmp(named, "/proc/self/exe")) {
        snprintf(path, sizeof path, "/proc/%d/exe", process);
        long length = RAW(SYS_readlinkat, AT_FDCWD, (long)path, (long)named, sizeof named - 1);
        named[length < 0 ? 0 : length] = 0;
    }
    if (!make_absolute(process, folder_of(data, call->folder), named, path)) return note_loss(LOST_FILES);
    uint64_t flags = call->flags < 0 ? 0 : data->args[call->flags];
    switch (call->purpose) {
    case OPENS_BY_STRUCT:
        read_memory(thread, flags, &flags, sizeof flags);
        __attribute__((fallthrough));
    case OPENS:
        return note_open(process, AT_FDCWD, path, flags, flags & O_CREAT ? 0 : error_of(path, F_OK));
    case ASKS:
        return note_answer(process, AT_FDCWD, path, ASKED, error_of(path, F_OK));
    case NAMES:
        note_answer(process, AT_FDCWD, path, READ, error_of(path, F_OK));
        /* The new name follows the old one, with a folder if that has one. */
        if (read_path(thread, data->args[2 * call->path + 1], named))
            note_access(process, folder_of(data, call->folder < 0 ? -1 : 2), named, WROTE);
        return;
    case EXECUTES:
        return record_exec(process, path);
    }
}

static void record(const struct seccomp_notif *stopped) {
    for (size_t index = 0; index < PATH_CALL_COUNT; index++)
        if (PATH_CALLS[index].number == stopped->data.nr) return record_path(stopped->pid, &stopped->data, &PATH_CALLS[index]);
    note_for(process_of(stopped->pid), FORKING, 0, 0, "");
}

/* Ends when no process has the filter any more. */
static void serve(int calls) {
    struct pollfd waiting = {calls, POLLIN};
    while (poll(&waiting, 1, -1) < 0 || !(waiting.revents & (POLLHUP | POLLNVAL))) {
        struct seccomp_notif stopped = {0};
        if (ioctl(calls, SECCOMP_IOCTL_NOTIF_RECV, &stopped)) continue;
        record(&stopped);
        struct seccomp_notif_resp answer = {.id = stopped.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
        ioctl(calls, SECCOMP_IOCTL_NOTIF_SEND, &answer);
    }
}

/* Sends `descriptor` over a socket, or receives one if that is -1. Returns it, or -1. */
static int pass_descriptor(int socket, int descriptor) {
    union {
        struct cmsghdr header;
        char room[CMSG_SPACE(sizeof(int))];
    } control = {{.cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS}};
    char byte = 0;
    struct iovec data = {&byte, 1};
    struct msghdr message = {.msg_iov = &data, .msg_iovlen = 1, .msg_control = &control, .msg_controllen = sizeof control};
    memcpy(CMSG_DATA(&control.header), &descriptor, sizeof descriptor);
    ssize_t length = descriptor < 0 ? recvmsg(socket, &message, 0) : sendmsg(socket, &message, MSG_NOSIGNAL);
    memcpy(&descriptor, CMSG_DATA(&control.header), sizeof descriptor);
    return length == 1 ? descriptor : -1;
}

/* The listener must hold none of the test's pipes open. */
static void close_all_but(int kept) {
    char names[4096];
    int folder = RAW(SYS_openat, AT_FDCWD, (long)"/proc/self/fd", O_RDONLY | O_DIRECTORY);
    for (long length; (length = RAW(SYS_getdents64, folder, (long)names, sizeof names)) > 0;)
        for (char *at = names; at < names + length; at += ((struct dirent64 *)at)->d_reclen) {
            const char *name = ((struct dirent64 *)at)->d_name;
            if (*name != '.' && atoi(name) != kept && atoi(name) != folder) close(atoi(name));
        }
    close(folder);
}

/* The listener is a grandchild in a session of its own, so the program can neither wait for it nor signal it. The
 * forks are raw, or the hook would count them among the test's processes. */
static void leave_listener(int socket) {
    long child = RAW(SYS_clone, 0);
    if (child) {
        if (child > 0) waitpid(child, NULL, __WCLONE);
        return;
    }
    setsid();
    if (RAW(SYS_clone, SIGCHLD)) _exit(0);
    close_all_but(socket);
    RAW(SYS_chdir, (long)"/");
    pid_t self = getpid();
    int calls = write(socket, &self, sizeof self) == sizeof self ? pass_descriptor(socket, -1) : -1;
    if (calls >= 0) serve(calls);
    _exit(0);
}

/* Before Linux 5.8 the listener would not learn that the last process has ended. */
static int is_recent_kernel(void) {
    struct utsname system;
    int major, minor;
    return !uname(&system) && sscanf(system.release, "%d.%d", &major, &minor) == 2 && major * 100 + minor >= 508;
}

int begin_listening(void) {
    int ends[2];
    pid_t listener;
    if (!is_recent_kernel() || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends)) return 0;
    leave_listener(ends[1]);
    close(ends[1]);
    if (read(ends[0], &listener, sizeof listener) != sizeof listener) return 0;
    /* Yama lets only ancestors read a process's memory, unless it names another. */
    prctl(PR_SET_PTRACER, listener, 0, 0, 0);
    int calls = install_filter();
    /* A process can have one listener. If one of this test's is there already, it sees this program too. */
    if (calls < 0) return errno == EBUSY && journal()->tracers;
    __atomic_fetch_add(&journal()->tracers, 1, __ATOMIC_RELAXED);
    return pass_descriptor(ends[0], calls) >= 0;
}

#else

int begin_listening(void) {
    return 0;
}

#endif
