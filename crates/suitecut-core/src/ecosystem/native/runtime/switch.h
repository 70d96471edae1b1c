/* Switches mutants in C and C++; switch/board.rs describes the board. It is C89 and includes nothing, because it
   comes before the project's own feature macros and declarations. */
#ifndef SUITECUT_SWITCH
#define SUITECUT_SWITCH

#define SUITECUT_QUOTE(text) #text
#define SUITECUT_PREFIXED(prefix, name) __asm__(SUITECUT_QUOTE(prefix) name)
#define SUITECUT_LIBC(name) SUITECUT_PREFIXED(__USER_LABEL_PREFIX__, name)
#define SUITECUT_SHARED __attribute__((weak, no_instrument_function, no_profile_instrument_function))
#define SUITECUT_MARKS ((unsigned char *)(suitecut_board + 1))
#define SUITECUT_COMPARES (suitecut_board->recording == 2)
/* A macro, since the build does not optimise. */
#define SUITECUT_SKIPS(first, last) \
    (++suitecut_board->steps <= suitecut_board->quick_steps && suitecut_board->active - first > last - first)

/* A sanitizer reserves terabytes, so its memory cannot be limited. */
#if defined __SANITIZE_ADDRESS__ || defined __SANITIZE_THREAD__
#define SUITECUT_SANITIZED
#elif defined __has_feature
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer) || __has_feature(memory_sanitizer)
#define SUITECUT_SANITIZED
#endif
#endif

#ifdef __cplusplus
extern "C" {
#endif

struct suitecut_header {
    __UINT64_TYPE__ active, recording, steps, most_steps, most_bytes, attached, ran_away, quick_steps;
};

char *suitecut_getenv(const char *) SUITECUT_LIBC("getenv");
int suitecut_open(const char *, int, ...) SUITECUT_LIBC("open");
int suitecut_close(int) SUITECUT_LIBC("close");
long suitecut_lseek(int, long, int) SUITECUT_LIBC("lseek");
void *suitecut_mmap(void *, unsigned long, int, int, int, long) SUITECUT_LIBC("mmap");
int suitecut_setrlimit(int, const unsigned long *) SUITECUT_LIBC("setrlimit");
void suitecut_exit(int) SUITECUT_LIBC("_exit");

/* It has no quick steps, so code that runs before our constructor attaches by itself. */
__attribute__((weak)) struct suitecut_header suitecut_detached = {0};
__attribute__((weak)) struct suitecut_header *suitecut_board = &suitecut_detached;

/* A process that screens mutants has these from hook/c/screen.c. */
#ifdef __ELF__
#define SUITECUT_PRELOADED __attribute__((weak, visibility("default")))
SUITECUT_PRELOADED struct suitecut_header *suitecut_screen(const struct suitecut_header *);
SUITECUT_PRELOADED void suitecut_scout(unsigned long);
#else
static struct suitecut_header *(*const suitecut_screen)(const struct suitecut_header *) = 0;
static void (*const suitecut_scout)(unsigned long) = 0;
#endif

SUITECUT_SHARED void suitecut_limit(int resource, unsigned long bytes) {
    unsigned long limits[2];
    limits[0] = limits[1] = bytes;
    suitecut_setrlimit(resource, limits);
}

SUITECUT_SHARED __attribute__((constructor)) void suitecut_attach(void) {
    /* These numbers are the same on Linux, macOS and the BSDs. */
    enum { suitecut_read_write = 2, suitecut_from_end = 2, suitecut_readable_writable = 3, suitecut_shared_map = 1 };
    enum { suitecut_file_size = 1, suitecut_data = 2, suitecut_core = 4 };
    static struct suitecut_header idle = {0, 0, 0, (__UINT64_TYPE__)-1};
    const char *path = suitecut_getenv("SUITECUT_BOARD");
    void *mapped;
    long size;
    int file;
    if (suitecut_board != &suitecut_detached) return;
    if (suitecut_screen && (suitecut_board = suitecut_screen(0)) != 0) return;
    suitecut_board = &idle;
    file = suitecut_open(path ? path : "@BOARD@", suitecut_read_write);
    if (file < 0) return;
    size = suitecut_lseek(file, 0, suitecut_from_end);
    mapped = suitecut_mmap(0, size, suitecut_readable_writable, suitecut_shared_map, file, 0);
    suitecut_close(file);
    if (mapped == (void *)-1) return;
    suitecut_board = (struct suitecut_header *)mapped;
    suitecut_board->attached = 1;
    suitecut_limit(suitecut_core, 0);
    suitecut_limit(suitecut_file_size, suitecut_board->most_bytes);
#ifndef SUITECUT_SANITIZED
    suitecut_limit(suitecut_data, suitecut_board->most_bytes);
#endif
    if (suitecut_screen && (mapped = suitecut_screen(suitecut_board)) != 0)
        suitecut_board = (struct suitecut_header *)mapped;
}

SUITECUT_SHARED int suitecut_note(unsigned long mutant, int differs) {
    if (differs) SUITECUT_MARKS[2 * mutant + 1] = 1;
    return 0;
}

SUITECUT_SHARED int suitecut_on(unsigned long mutant) {
    if (suitecut_board == &suitecut_detached) suitecut_attach();
    if (++suitecut_board->steps > suitecut_board->most_steps) {
        suitecut_board->ran_away = 1;
        suitecut_exit(124);
    }
    if (suitecut_board->recording == 3)
        suitecut_scout(mutant);
    else if (suitecut_board->recording)
        SUITECUT_MARKS[2 * mutant] = 1;
    return suitecut_board->active == mutant;
}

#ifdef __cplusplus
}
#endif
#endif
