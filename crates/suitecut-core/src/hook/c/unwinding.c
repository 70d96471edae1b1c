/* Records whether a process left functions without returning from them.
 *
 * clang's .gcda files and Rust's profiles count few places, and work out the others as if every call returned. After
 * an exception, a panic, `longjmp` or `exit`, lines that ran can have a count of 0. */
#include "hook.h"

static void note_unwinding(void) {
    static pid_t noted;
    pid_t process = getpid();
    if (noted != process) note(UNWOUND, 0, 0, "");
    noted = process;
}

#define WRAP(name, parameters, arguments)                              \
    EXPORT void wrap_##name parameters __asm__(#name);                 \
    void wrap_##name parameters {                                      \
        static void(*next) parameters;                                 \
        attach();                                                      \
        if (!next) next = (void(*) parameters)dlsym(RTLD_NEXT, #name); \
        note_unwinding();                                              \
        next arguments;                                                \
    }

WRAP(longjmp, (void *place, int value), (place, value))
WRAP(_longjmp, (void *place, int value), (place, value))
WRAP(siglongjmp, (void *place, int value), (place, value))
WRAP(__longjmp_chk, (void *place, int value), (place, value))
WRAP(pthread_exit, (void *result), (result))

typedef int Raise(void *exception);

/* A library that dlopen loaded, such as a Python extension, can have an unwinder that only it sees. */
static __attribute__((noinline)) Raise *unwinder_of(void *caller) {
    static void *(*open_library)(const char *, int);
    static int (*close_library)(void *);
    if (!open_library) open_library = dlsym(RTLD_NEXT, "dlopen");
    if (!close_library) close_library = dlsym(RTLD_NEXT, "dlclose");
    Dl_info about;
    void *library = dladdr(caller, &about) ? open_library(about.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!library) library = open_library("libgcc_s.so.1", RTLD_LAZY);
    Raise *found = dlsym(library, "_Unwind_RaiseException");
    close_library(library);
    return found;
}

EXPORT int _Unwind_RaiseException(void *exception) {
    NEXT(_Unwind_RaiseException);
    note_unwinding();
    return (next ? next : unwinder_of(__builtin_return_address(0)))(exception);
}

#if defined __x86_64__ || defined __aarch64__

typedef int Main(int count, char **arguments, char **environment);

static Main *real_main;

static int watched_main(int count, char **arguments, char **environment) {
    int status = real_main(count, arguments, environment);
    note(RETURNED, 0, 0, "");
    return status;
}

/* Wrapping `exit` would not do: `err` and `error` call it from inside the C library. */
EXPORT int __libc_start_main(Main *main, int count, char **arguments, void *init, void *fini, void *loader_fini, void *stack) {
    NEXT(__libc_start_main);
    real_main = main;
    return next(watched_main, count, arguments, init, fini, loader_fini, stack);
}

#endif
