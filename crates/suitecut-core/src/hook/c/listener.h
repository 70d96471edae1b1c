#ifndef SUITECUT_LISTENER_H
#define SUITECUT_LISTENER_H

/* Has the paths of this process, and of all that it becomes or starts, recorded from now on. 0 if that cannot be. */
int begin_listening(void);

#endif
