/* Records the TCP ports and the shared memory that a process uses, as writes to made-up paths.
 * `mutate/allowance.rs` reads them. */
#include "hook.h"

#include <netinet/in.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <sys/socket.h>

#define PORT "/suitecut-port/"
#define SHARED_MEMORY "/suitecut-shared-memory"

static int is_stream(int socket) {
    int type = 0;
    socklen_t size = sizeof type;
    return !getsockopt(socket, SOL_SOCKET, SO_TYPE, &type, &size) && type == SOCK_STREAM;
}

/* A refused attempt counts too: a test may check that nobody listens. */
static int reached(int socket, const struct sockaddr *address, socklen_t size, int result) {
    int saved = errno;
    int is_readable = !result || (saved != EFAULT && saved != EBADF && saved != ENOTSOCK && saved != EINVAL);
    if (journal() && is_readable && size >= sizeof(struct sockaddr_in) &&
        (address->sa_family == AF_INET || address->sa_family == AF_INET6) && is_stream(socket)) {
        char path[sizeof PORT + 10];
        /* Both families have the port in the same place. */
        write_number(stpcpy(path, PORT), ntohs(((const struct sockaddr_in *)address)->sin_port));
        note_access(0, AT_FDCWD, path, WROTE);
    }
    errno = saved;
    return result;
}

EXPORT int bind(int socket, const struct sockaddr *address, socklen_t size) {
    NEXT(bind);
    return reached(socket, address, size, next(socket, address, size));
}

EXPORT int connect(int socket, const struct sockaddr *address, socklen_t size) {
    NEXT(connect);
    return reached(socket, address, size, next(socket, address, size));
}

/* The C library opens the files behind these two without passing our wrappers. */
EXPORT int shm_open(const char *name, int flags, mode_t mode) {
    NEXT(shm_open);
    if ((flags & O_ACCMODE) != O_RDONLY) note_access(0, AT_FDCWD, SHARED_MEMORY, WROTE);
    if (next) return next(name, flags, mode);
    /* Before glibc 2.34 it lies in a library that may not be loaded. */
    errno = ENOSYS;
    return -1;
}

EXPORT sem_t *sem_open(const char *name, int flags, ...) {
    NEXT(sem_open);
    va_list rest;
    va_start(rest, flags);
    mode_t mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;
    unsigned value = flags & O_CREAT ? va_arg(rest, unsigned) : 0;
    va_end(rest);
    note_access(0, AT_FDCWD, SHARED_MEMORY, WROTE);
    return next(name, flags, mode, value);
}
