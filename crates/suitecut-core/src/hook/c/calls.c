/* Records the calls of code built with -finstrument-functions, in one file for each thread: a strand.
 *
 * Functions are numbered in the order in which the thread first enters them, and a rolling hash runs over those
 * numbers. With the list of functions, which the reader turns into names, the hash identifies the whole sequence by
 * symbol and not by address. Returns are not recorded, so longjmp and exceptions unbalance nothing. */
#include "hook.h"

#include <pthread.h>
#include <sys/mman.h>

#define HEAD_CALLS 65536
#define MOST_FUNCTIONS (1 << 18)
#define BUCKET_BITS 13

struct function {
    uint64_t address;
    uint32_t next;   /* in its bucket; 0 ends the chain */
    uint32_t module; /* counts the strand's CODE records from 1 */
};

struct strand {
    uint64_t calls, hash;
    uint32_t function_count, unloads;
    uint32_t head[HEAD_CALLS];
    struct function functions[MOST_FUNCTIONS]; /* from 1 */
    uint32_t buckets[1 << BUCKET_BITS];
};

static __thread __attribute__((tls_model("initial-exec"))) struct {
    struct strand *strand;
    uintptr_t code_start, code_end; /* of the module noted last */
    uint32_t number, module;
    int busy;
} thread;

static pthread_key_t at_thread_exit;

static void end_strand(void *unused) {
    struct strand *strand = thread.strand;
    memset(&thread, 0, sizeof thread);
    if (strand) munmap(strand, sizeof *strand);
}

static void after_fork(void) {
    end_strand(NULL);
}

static void register_ends(void) {
    pthread_key_create(&at_thread_exit, end_strand);
    pthread_atfork(NULL, NULL, after_fork);
}

static struct strand *begin_strand(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    char path[PATH_MAX];
    pthread_once(&once, register_ends);
    thread.number = __atomic_fetch_add(&journal()->strands, 1, __ATOMIC_RELAXED);
    write_number(stpcpy(stpcpy(path, journal_path()), "."), thread.number);
    note(THREAD, thread.number, RAW(SYS_gettid, 0), "");
    pthread_setspecific(at_thread_exit, &thread);
    return map_file(path, &(size_t){sizeof(struct strand)});
}

static int note_module_of(struct dl_phdr_info *module, size_t size, void *address) {
    for (const ElfW(Phdr) *segment = module->dlpi_phdr; segment < module->dlpi_phdr + module->dlpi_phnum; segment++) {
        uintptr_t start = module->dlpi_addr + segment->p_vaddr;
        if (segment->p_type != PT_LOAD || (uintptr_t)address - start >= segment->p_memsz) continue;
        /* The program itself has an empty name. */
        char path[PATH_MAX] = "";
        if (*module->dlpi_name && !make_absolute(0, AT_FDCWD, module->dlpi_name, path)) return 0;
        note(CODE, thread.number, module->dlpi_addr, path);
        thread.code_start = start;
        thread.code_end = start + segment->p_memsz;
        thread.module++;
        return 1;
    }
    return 0;
}

static inline uint32_t *bucket_of(struct strand *strand, uintptr_t address) {
    return &strand->buckets[(uint32_t)(address * 0x9e3779b1u) >> (32 - BUCKET_BITS)];
}

static inline void append(struct strand *strand, uint32_t function) {
    /* Both steps are one-to-one, so sequences that differ in a single call never collide. */
    uint64_t hash = (strand->hash + function) * 0x9e3779b97f4a7c15, calls = strand->calls;
    strand->hash = hash ^ hash >> 29;
    if (calls < HEAD_CALLS) strand->head[calls] = function;
    strand->calls = calls + 1;
}

static int add_function(uintptr_t address) {
    if (!thread.strand && !(thread.strand = begin_strand())) return 0;
    struct strand *strand = thread.strand;
    if (strand->unloads != unloads) {
        strand->unloads = unloads;
        memset(strand->buckets, 0, sizeof strand->buckets);
        thread.code_end = 0;
    }
    int known_module = address >= thread.code_start && address < thread.code_end;
    if (!known_module && !dl_iterate_phdr(note_module_of, (void *)address)) return 0;
    if (strand->function_count + 1 == MOST_FUNCTIONS) return 0;
    uint32_t function = strand->function_count + 1, *bucket = bucket_of(strand, address);
    strand->functions[function] = (struct function){address, *bucket, thread.module};
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    *bucket = strand->function_count = function;
    append(strand, function);
    return 1;
}

static __attribute__((noinline, cold)) void enter_new(uintptr_t address) {
    if (!attach() || journal()->lost & LOST_CALLS) return;
    /* A signal handler can bring us here while we are here already. */
    int saved = errno;
    if (thread.busy++ || !add_function(address)) note_loss(LOST_CALLS);
    thread.busy--;
    errno = saved;
}

EXPORT void __cyg_profile_func_enter(void *callee, void *caller) {
    struct strand *strand = thread.strand;
    uintptr_t address = (uintptr_t)callee;
    if (__builtin_expect(strand && strand->unloads == unloads, 1))
        for (uint32_t function = *bucket_of(strand, address); function; function = strand->functions[function].next)
            if (__builtin_expect(strand->functions[function].address == address, 1)) {
                append(strand, function);
                return;
            }
    enter_new(address);
}
