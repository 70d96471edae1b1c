/* Watches a program that the hook cannot: one that is linked statically or written in Go.
 *
 *     suitecut-tracer JOURNAL PROGRAM ARGV0 ARGUMENTS...
 *
 * It leaves a listener behind, installs a seccomp filter and becomes the program, so process numbers, signals and
 * exit codes are those of a plain start. The filter stops each system call that takes a path until the listener has
 * recorded it. It looks only at code in the lowest 4 GiB, where such programs lie and shared libraries do not: a
 * dynamic child has the hook, and runs at full speed. Where there is no such filter, the program runs unseen. */
#include "journal.h"

#include <stdio.h>

#include "listener.h"

int main(int count, char **arguments) {
    if (count < 4) return 126;
    const char *program = arguments[2];
    open_journal(arguments[1]);
    note(EXECUTING, 0, getpid(), program);
    if (journal() && kind_of_program(program) == TRACEABLE && begin_listening()) note(TRACED, 0, 0, program);
    RAW(SYS_execve, (long)program, (long)(arguments + 3), (long)environ);
    perror(program);
    return 126;
}
