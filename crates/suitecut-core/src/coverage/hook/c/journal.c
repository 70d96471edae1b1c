/* The journal: one file that all processes of a test append records to, and the start of each process. */
#include "hook.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>

#define JOURNAL_BYTES (16u << 20)

static struct journal *mapped;
static char path_of_journal[PATH_MAX];
static pid_t process;

void write_number(char *at, uint32_t number) {
    char digits[10];
    int count = 0;
    do digits[count++] = '0' + number % 10;
    while (number /= 10);
    while (count) *at++ = digits[--count];
    *at = 0;
}

void *map_file(const char *path, size_t size, int create) {
    /* Growing a file past this limit would kill the test with SIGXFSZ. */
    struct rlimit limit;
    if (create && (getrlimit(RLIMIT_FSIZE, &limit) || limit.rlim_cur < size)) return NULL;
    int file = syscall(SYS_openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC | (create ? O_CREAT | O_EXCL : 0), 0600);
    if (file < 0) return NULL;
    void *start = create && ftruncate(file, size) ? MAP_FAILED
                                                  : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    syscall(SYS_close, file);
    if (start == MAP_FAILED) return NULL;
    /* The files are sparse, and reading ahead would fill megabytes with zeros. */
    madvise(start, size, MADV_RANDOM);
    return start;
}

void note_loss(enum loss loss) {
    if (journal()) __atomic_fetch_or(&mapped->lost, loss, __ATOMIC_RELAXED);
}

void note(enum event event, uint32_t strand, uint64_t number, const char *text) {
    if (!journal() || mapped->lost & LOST_EVENTS) return;
    uint32_t length = strnlen(text, PATH_MAX), size = sizeof(struct record) + (length + 7) / 8 * 8;
    uint32_t offset = __atomic_fetch_add(&mapped->used, size, __ATOMIC_RELAXED);
    if (offset > JOURNAL_BYTES - sizeof *mapped - size) {
        note_loss(LOST_EVENTS);
        return;
    }
    struct record *record = (struct record *)((char *)(mapped + 1) + offset);
    record->length = length;
    record->process = getpid();
    record->strand = strand;
    record->number = number;
    memcpy(record->text, text, length);
    __atomic_store_n(&record->event, event, __ATOMIC_RELEASE);
}

static int note_library(struct dl_phdr_info *library, size_t size, void *unused) {
    char path[PATH_MAX];
    /* The program has no name here, and the kernel's own library no folder. */
    if (!strchr(library->dlpi_name, '/')) return 0;
    if (make_absolute(AT_FDCWD, library->dlpi_name, path)) note(LIBRARY, 0, 0, path);
    else note_loss(LOST_FILES);
    return 0;
}

static void note_libraries(void) {
    int saved = errno;
    if (journal()) dl_iterate_phdr(note_library, NULL);
    errno = saved;
}

static void note_fork(void) {
    note(FORKED, 0, process, "");
    process = getpid();
}

static void start(void) {
    char program[PATH_MAX];
    const char *path = getenv("SUITECUT_JOURNAL");
    /* Leaves room for the suffix of a file of calls. */
    if (!path || strlen(path) > PATH_MAX - 16) return;
    strcpy(path_of_journal, path);
    mapped = map_file(path, JOURNAL_BYTES, 0);
    process = getpid();
    ssize_t length = readlink("/proc/self/exe", program, sizeof program - 1);
    program[length < 0 ? 0 : length] = 0;
    note(STARTED, 0, getppid(), program);
    note_libraries();
    pthread_atfork(NULL, NULL, note_fork);
}

struct journal *journal(void) {
    /* The constructors of other libraries can call us before ours has run. No second thread exists that early. */
    static int started;
    if (!started && environ) {
        int saved = errno;
        started = 1;
        start();
        errno = saved;
    }
    return mapped;
}

const char *journal_path(void) {
    return path_of_journal;
}

__attribute__((constructor)) static void at_load(void) {
    journal();
}

/* Finds what dlopen loaded. Wrapping dlopen itself would change whose search path it uses. */
__attribute__((destructor)) static void at_exit(void) {
    note_libraries();
}

uint32_t unloads;

EXPORT int dlclose(void *library) {
    NEXT(dlclose);
    note_libraries();
    int result = next(library);
    __atomic_fetch_add(&unloads, 1, __ATOMIC_RELAXED);
    return result;
}

/* AddressSanitizer otherwise refuses to start behind a preloaded library. */
EXPORT const char *__asan_default_options(void) {
    return "verify_asan_link_order=0";
}
