#include "util.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A run is short, so nothing is freed before its end. The blocks form a chain. */
typedef union Block {
    union Block *previous;
    max_align_t alignment;
} Block;

static Block *newest;

void fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("tally: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(2);
}

void *allocate(size_t size)
{
    Block *block = calloc(1, sizeof(Block) + size);
    if (!block)
        fail("out of memory");
    block->previous = newest;
    newest = block;
    return block + 1;
}

void release_all(void)
{
    while (newest) {
        Block *previous = newest->previous;
        free(newest);
        newest = previous;
    }
}

void *make_room(void *items, size_t used, size_t *capacity, size_t item_size)
{
    if (used < *capacity)
        return items;
    *capacity = *capacity ? 2 * *capacity : 16;
    void *larger = allocate(*capacity * item_size);
    if (used > 0)
        memcpy(larger, items, used * item_size);
    return larger;
}

char *copy_text(const char *text, size_t length)
{
    return memcpy(allocate(length + 1), text, length);
}

char *format_text(const char *format, ...)
{
    va_list measure, write;
    va_start(measure, format);
    va_copy(write, measure);
    size_t size = (size_t)vsnprintf(NULL, 0, format, measure) + 1;
    char *text = allocate(size);
    vsnprintf(text, size, format, write);
    va_end(write);
    va_end(measure);
    return text;
}

void buffer_add(Buffer *buffer, char c)
{
    buffer->data = make_room(buffer->data, buffer->length, &buffer->capacity, 1);
    buffer->data[buffer->length++] = c;
}

void buffer_add_text(Buffer *buffer, const char *text)
{
    while (*text)
        buffer_add(buffer, *text++);
}

char *buffer_take(Buffer *buffer)
{
    buffer_add(buffer, '\0');
    char *text = buffer->data;
    *buffer = (Buffer){0};
    return text;
}

void list_add(List *list, const char *text)
{
    list->items = make_room(list->items, list->count, &list->capacity, sizeof *list->items);
    list->items[list->count++] = text;
}

List split(const char *text, char separator)
{
    List parts = {0};
    const char *end;
    while ((end = strchr(text, separator))) {
        list_add(&parts, copy_text(text, (size_t)(end - text)));
        text = end + 1;
    }
    list_add(&parts, text);
    return parts;
}

size_t parse_count(const char *text)
{
    char *end;
    long count = strtol(text, &end, 10);
    if (end == text || *end || count < 0)
        fail("'%s' is not a count", text);
    return (size_t)count;
}
