/* Appends records to the journal. */
#include "journal.h"

#include <sys/mman.h>
#include <sys/resource.h>

static struct journal *mapped;
static char path_of_journal[PATH_MAX];
static size_t journal_bytes;

char *write_number(char *at, uint32_t number) {
    char digits[10];
    int count = 0;
    do digits[count++] = '0' + number % 10;
    while (number /= 10);
    while (count) *at++ = digits[--count];
    *at = 0;
    return at;
}

void *map_file(const char *path, size_t *size) {
    /* Growing a file past this limit would kill the test with SIGXFSZ. */
    struct rlimit limit;
    int create = *size != 0;
    if (create && (getrlimit(RLIMIT_FSIZE, &limit) || limit.rlim_cur < *size)) return NULL;
    int file = RAW(SYS_openat, AT_FDCWD, (long)path, O_RDWR | O_CLOEXEC | (create ? O_CREAT | O_EXCL : 0), 0600);
    if (file < 0) return NULL;
    if (!create) *size = lseek(file, 0, SEEK_END);
    int sized = !create || !ftruncate(file, *size);
    void *start = sized ? mmap(NULL, *size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0) : MAP_FAILED;
    RAW(SYS_close, file);
    if (start == MAP_FAILED) return NULL;
    /* The files are sparse, and reading ahead would fill megabytes with zeros. */
    madvise(start, *size, MADV_RANDOM);
    return start;
}

int open_journal(const char *path) {
    /* Leaves room for the names of the files beside it. */
    if (!path || *path != '/' || strlen(path) > PATH_MAX - 64) return 0;
    strcpy(path_of_journal, path);
    mapped = map_file(path, &journal_bytes);
    return mapped != NULL;
}

struct journal *journal(void) {
    return mapped;
}

const char *journal_path(void) {
    return path_of_journal;
}

size_t folder_length(void) {
    return strrchr(path_of_journal, '/') + 1 - path_of_journal;
}

void note_loss(enum loss loss) {
    if (journal()) __atomic_fetch_or(&journal()->lost, loss, __ATOMIC_RELAXED);
}

void note_bytes(pid_t process, enum event event, uint32_t strand, uint64_t number, const char *bytes, uint32_t length) {
    struct journal *header = journal();
    if (!header || header->lost & LOST_EVENTS) return;
    uint32_t size = sizeof(struct record) + (length + 7) / 8 * 8;
    uint32_t offset = __atomic_fetch_add(&header->used, size, __ATOMIC_RELAXED);
    if (offset > journal_bytes - sizeof *header - size) {
        note_loss(LOST_EVENTS);
        return;
    }
    struct record *record = (struct record *)((char *)(header + 1) + offset);
    record->length = length;
    record->process = process ? process : getpid();
    record->strand = strand;
    record->number = number;
    memcpy(record->text, bytes, length);
    __atomic_store_n(&record->event, event, __ATOMIC_RELEASE);
}

void note_for(pid_t process, enum event event, uint32_t strand, uint64_t number, const char *text) {
    note_bytes(process, event, strand, number, text, strnlen(text, PATH_MAX));
}

void note(enum event event, uint32_t strand, uint64_t number, const char *text) {
    note_for(0, event, strand, number, text);
}
