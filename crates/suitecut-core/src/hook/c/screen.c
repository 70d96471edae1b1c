/* Screens many mutants in one run of a test. `../screen.rs` is the other side, and the C switches call in here.
 *
 * As a mutated program starts, it forks a *scout*, which waits. The program runs without a mutant, and its system calls go
 * into a transcript. When it is about to end, the scout replays them. Where the scout first comes to a wanted mutant, it
 * forks again, and that fork goes on with the mutant on. A fork that tells the system anything else makes its mutant a
 * suspect. No fork can act on the outside, so the test sees only the program's own run. */
#include "transcript.h"

#if defined __x86_64__ && defined __LP64__

#include <fcntl.h>
#include <linux/futex.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>

#define EXPORTED __attribute__((visibility("default")))

/* Older headers lack these. */
enum { SET_DISPATCH = 59, DISPATCH_OFF = 0, DISPATCH_ON = 1, CLOSE_RANGE = 436, HAS_RESTORER = 0x04000000 };
enum { TRANSCRIPT_BYTES = 64 << 20, CALL_INSTRUCTION_BYTES = 2, SCOUTING = 3 };
/* The exit codes of the forks. */
enum { TOLD_THE_SAME = 86, TOLD_OTHERWISE = 87 };
/* A fork that takes longer makes its mutant a suspect, so this limit may be tight. */
enum { TIME_FACTOR = 3, SPARE_MICROSECONDS = 10000 };
enum { WANTED = 1, SUSPECT = 2 };

/* As in switch/board.rs. */
struct board {
    uint64_t active, recording, steps, most_steps, most_bytes, attached, ran_away, quick_steps;
};

struct orders {
    /* How many processes began to screen and did not finish. */
    uint64_t unfinished;
    uint64_t most_steps, wanted;
    unsigned char mutants[];
};

static struct orders *orders;
/* The program's own board, which each fork can change for itself. */
static struct board board;
static long scout;
/* What the program hands the scout. The transcript follows. */
static struct handover {
    uint32_t is_ready;
    long microseconds;
} *handover;
/* In the scout: the mutants that it has come to, and how many wanted ones are left. */
static unsigned char *is_tried;
static uint64_t left;

static int trap_calls(void) {
    return CALL(SYS_prctl, SET_DISPATCH, DISPATCH_ON, untrapped, untrapped_end - (const char *)untrapped) == 0;
}

/* Without a signal at its end, the program never hears of this child. */
static long fork_unseen(void) { return CALL(SYS_clone, 0); }

static int has_told_the_same(long child) {
    int status = 0;
    return CALL(SYS_wait4, child, &status, __WALL) == child && WIFEXITED(status) && WEXITSTATUS(status) == TOLD_THE_SAME;
}

/* The program goes on as if we were not here, and the run counts for nothing. */
static void give_up(void) {
    CALL(SYS_prctl, SET_DISPATCH, DISPATCH_OFF);
    if (scout <= 0) return;
    CALL(SYS_kill, scout, SIGKILL);
    has_told_the_same(scout);
    scout = -1;
}

static void hand_over(void) {
    struct timespec used = {0, 0};
    /* A handler of the program's must not run now, when it would have been gone. */
    const uint64_t all = ~UINT64_C(0);
    CALL(SYS_rt_sigprocmask, SIG_BLOCK, &all, NULL, sizeof all);
    CALL(SYS_clock_gettime, CLOCK_PROCESS_CPUTIME_ID, &used);
    handover->microseconds = used.tv_sec * 1000000 + used.tv_nsec / 1000;
    __atomic_store_n(&handover->is_ready, 1, __ATOMIC_RELEASE);
    CALL(SYS_futex, &handover->is_ready, FUTEX_WAKE, 1);
    if (has_told_the_same(scout)) __atomic_fetch_sub(&orders->unfinished, 1, __ATOMIC_RELAXED);
}

static void on_call(int signal, siginfo_t *about, void *context) {
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    const long number = about->si_syscall;
    const long arguments[6] = {registers[REG_RDI], registers[REG_RSI], registers[REG_RDX],
                               registers[REG_R10], registers[REG_R8],  registers[REG_R9]};
    long result = 0;
    const enum passage passage = pass_call(number, arguments, &result);
    (void)signal;
    if (scout == 0 && passage != PASSED) CALL(SYS_exit_group, TOLD_OTHERWISE);
    if (passage != PASSED) give_up();
    if (number == SYS_exit_group) {
        if (scout > 0) hand_over();
        CALL(SYS_exit_group, scout == 0 ? TOLD_THE_SAME : arguments[0]);
    }
    registers[REG_RAX] = passage == UNKNOWN ? number : result;
    if (passage == UNKNOWN) registers[REG_RIP] -= CALL_INSTRUCTION_BYTES;
}

static void become_scout(long program, size_t mutants) {
    CALL(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL);
    /* Its copy of a pipe would keep the other end waiting. */
    if (CALL(SYS_getppid) != program || CALL(CLOSE_RANGE, 0, ~0U) != 0) CALL(SYS_exit_group, TOLD_OTHERWISE);
    while (!__atomic_load_n(&handover->is_ready, __ATOMIC_ACQUIRE)) CALL(SYS_futex, &handover->is_ready, FUTEX_WAIT, 0);
    /* A mutant may write anywhere, and must not reach what the next one needs. */
    CALL(SYS_mprotect, handover, TRANSCRIPT_BYTES, PROT_READ);
    CALL(SYS_madvise, orders, sizeof *orders + mutants, MADV_DONTFORK);
    begin_replay();
    left = orders->wanted;
    board.recording = SCOUTING;
    board.quick_steps = 0;
    if (!trap_calls()) CALL(SYS_exit_group, TOLD_OTHERWISE);
}

static void *map(size_t size, int flags, long file) {
    const long address = CALL(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE, flags | MAP_NORESERVE, file);
    return address < 0 ? NULL : (void *)address;
}

/* Returns how many mutants the orders have room for, or 0. */
static size_t open_orders(void) {
    const char *path = getenv("SUITECUT_SCREEN");
    const long file = path ? CALL(SYS_open, path, O_RDWR) : -1;
    if (file < 0) return 0;
    const long size = CALL(SYS_lseek, file, 0, SEEK_END);
    orders = map(size, MAP_SHARED, file);
    CALL(SYS_close, file);
    return orders ? size - sizeof *orders : 0;
}

static int has_one_thread(void) {
    struct stat threads;
    return CALL(SYS_stat, "/proc/self/task", &threads) == 0 && threads.st_nlink == 3;
}

static int set_handler(void) {
    const struct {
        void (*handler)(int, siginfo_t *, void *);
        unsigned long flags;
        void (*restorer)(void);
        uint64_t mask;
    } action = {on_call, SA_SIGINFO | SA_NODEFER | HAS_RESTORER, leave_handler, 0};
    return CALL(SYS_rt_sigaction, SIGSYS, &action, NULL, sizeof action.mask) == 0;
}

/* Begins to screen, unless `shared` is null, and returns the board to use from then on. Without one, the process marks on
 * the shared board what it reaches, and all of that is suspect. */
EXPORTED struct board *suitecut_screen(const struct board *shared) {
    if (orders) return &board;
    const size_t mutants = shared && has_one_thread() ? open_orders() : 0;
    if (!mutants) return NULL;
    __atomic_fetch_add(&orders->unfinished, 1, __ATOMIC_RELAXED);
    board = (struct board){.most_steps = UINT64_MAX, .quick_steps = UINT64_MAX};
    handover = map(TRANSCRIPT_BYTES, MAP_SHARED | MAP_ANONYMOUS, -1);
    is_tried = map(mutants, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    if (!handover || !is_tried || !set_handler()) return &board;
    begin_transcript((char *)(handover + 1), TRANSCRIPT_BYTES - sizeof *handover);
    const long program = CALL(SYS_getpid);
    scout = fork_unseen();
    if (scout == 0) become_scout(program, mutants);
    if (scout > 0 && !trap_calls()) give_up();
    return &board;
}

/* The scout calls this at each switch. It also returns in a fork, with the mutant on. */
EXPORTED void suitecut_scout(unsigned long mutant) {
    if (orders->mutants[mutant] == 0 || is_tried[mutant]) return;
    is_tried[mutant] = 1;
    const uint64_t most_steps = orders->most_steps;
    const long child = orders->mutants[mutant] == WANTED ? fork_unseen() : -1;
    if (child == 0) {
        const long limit = TIME_FACTOR * handover->microseconds + SPARE_MICROSECONDS;
        const struct itimerval timer = {.it_value = {limit / 1000000, limit % 1000000}};
        board = (struct board){.active = mutant, .most_steps = most_steps, .quick_steps = most_steps};
        if (CALL(SYS_setitimer, ITIMER_PROF, &timer) != 0 || !trap_calls()) CALL(SYS_exit_group, TOLD_OTHERWISE);
        return;
    }
    if (child < 0 || !has_told_the_same(child)) orders->mutants[mutant] = SUSPECT;
    if (--left == 0) CALL(SYS_exit_group, TOLD_THE_SAME);
}

#endif
