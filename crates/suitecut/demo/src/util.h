/* Errors, memory and growing strings. */
#ifndef UTIL_H
#define UTIL_H

#include <stddef.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Prints the message and ends the program with status 2. */
_Noreturn void fail(const char *format, ...);

/* Zeroed memory that lives until release_all. */
void *allocate(size_t size);
void release_all(void);

/* Returns an array that has room for one more item than the `used` it holds. */
void *make_room(void *items, size_t used, size_t *capacity, size_t item_size);

char *copy_text(const char *text, size_t length);
char *format_text(const char *format, ...);

typedef struct {
    char *data;
    size_t length, capacity;
} Buffer;

void buffer_add(Buffer *buffer, char c);
void buffer_add_text(Buffer *buffer, const char *text);
/* Hands over the text and leaves the buffer empty. */
char *buffer_take(Buffer *buffer);

typedef struct {
    const char **items;
    size_t count, capacity;
} List;

void list_add(List *list, const char *text);
List split(const char *text, char separator);

/* A whole number of zero or more from the command line. */
size_t parse_count(const char *text);

#endif
