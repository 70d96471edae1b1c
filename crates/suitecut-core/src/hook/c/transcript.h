/* The system calls of one process, with all that it told the system and all that it heard.
 *
 * A fork that was made before them can go through the same calls without the system. If it tells exactly the same, nothing
 * outside it could have told the two apart. */
#ifndef SUITECUT_TRANSCRIPT_H
#define SUITECUT_TRANSCRIPT_H

#define _GNU_SOURCE

#include <stddef.h>
#include <sys/syscall.h>

#pragma GCC visibility push(hidden)

/* Makes a system call that is not trapped. `untrapped_end` lies just beyond it and `leave_handler`. */
long untrapped(long number, long, long, long, long, long, long);
void leave_handler(void);
extern const char untrapped_end[];

#define PADDED(number, a, b, c, d, e, f, ...) \
    untrapped(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
#define CALL(...) PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)

enum passage {
    PASSED,
    UNKNOWN, /* the call was not made, since the transcript cannot hold its effect */
    LOST     /* the transcript is full; or, in a replay, the call is not the one that comes next */
};

/* The transcript is written to `memory`, which the forks share. */
void begin_transcript(char *memory, size_t size);
/* From now on, this process and its forks read the transcript. */
void begin_replay(void);
/* Makes a call and writes it down, or replays it. `exit_group` is written down and not made. */
enum passage pass_call(long number, const long arguments[6], long *result);

#pragma GCC visibility pop

#endif
