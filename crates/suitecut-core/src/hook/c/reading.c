/* Records which variables a process reads by name. */
#include "hook.h"

/* Node.js exports this. Its scripts copy the environment by asking for each variable in turn. */
extern int uv_os_environ(void *, int *) __attribute__((weak, visibility("default")));

/* So many variables in a row are no chance. */
#define SURE_COPY 3

/* The names that were asked for before the journal was open, as by the constructors of libraries. */
static char early[8192];
static size_t early_bytes;
static int early_overflowed;

/* How many of the first variables were just asked for in order. A copy asks for each as often as for the first. */
static size_t copied;
static unsigned times, times_each;

/* Like `value_in`, it calls no library function. */
static void keep_early(const char *name) {
    size_t end = early_bytes;
    do {
        if (end == sizeof early) {
            early_overflowed = 1;
            return;
        }
    } while ((((volatile char *)early)[end++] = *name++));
    early_bytes = end;
}

static int names_entry(const char *name, size_t index) {
    return index < count_of(environ) && value_in((char *const[]){environ[index], NULL}, name);
}

static void end_copy(void) {
    char name[256];
    size_t count = count_of(environ), asked = copied;
    copied = 0;
    for (size_t index = 0; asked < count && index < asked; index++) {
        size_t length = strcspn(environ[index], "=");
        if (length >= sizeof name) continue;
        *(char *)mempcpy(name, environ[index], length) = 0;
        note_variable(name);
    }
}

/* A copy that is complete has read nothing. The names of any other are recorded when it ends. */
static int is_part_of_copy(const char *name) {
    if (copied && (copied == 1 || times < times_each) && names_entry(name, copied - 1)) {
        times++;
        return 1;
    }
    if (copied < SURE_COPY || copied >= count_of(environ) || names_entry(name, 0)) {
        if (!names_entry(name, copied)) end_copy();
    }
    if (!names_entry(name, copied)) return 0;
    if (copied++ == 1) times_each = times;
    times = 1;
    return 1;
}

void note_reading(const char *name) {
    if (!journal()) keep_early(name);
    else if (!uv_os_environ || !is_part_of_copy(name)) note_variable(name);
}

void note_pending_readings(void) {
    if (!journal()) return;
    for (size_t at = 0; at < early_bytes; at += strlen(early + at) + 1) note_variable(early + at);
    if (early_overflowed) note_loss(LOST_FILES);
    early_bytes = 0;
    end_copy();
}
