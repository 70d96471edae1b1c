/* A table in memory, and the ways in and out of it. */
#ifndef TABLE_H
#define TABLE_H

#include <stdbool.h>

#include "util.h"

/* As many cells as the table has columns. */
typedef const char **Row;

typedef struct {
    List columns;
    Row *rows;
    size_t count, capacity;
} Table;

/* Some columns of a table, by position. */
typedef struct {
    size_t *at;
    size_t count;
} Columns;

Table table_with_columns(List columns);
void table_add_row(Table *table, Row row);
/* Adds a row of empty cells and returns it. */
Row table_new_row(Table *table);
size_t table_column(const Table *table, const char *name);
/* Looks up a comma-separated list of names. */
Columns table_columns(const Table *table, const char *names);

Table csv_read(const char *path);
void table_write(const Table *table, const char *format);

#endif
