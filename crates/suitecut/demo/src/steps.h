/* A step makes a new table from a table and its words on the command line. */
#ifndef STEPS_H
#define STEPS_H

#include "table.h"
#include "value.h"

typedef Table Step(const Table *input, char **words);

Step step_where, step_head, step_tail, step_unique;
Step step_keep, step_drop, step_rename, step_add, step_fill;
Step step_sort, step_group, step_pivot, step_join, step_lookup, step_describe, step_histogram;

/* The rows that agree on some columns, as a table for each key, in order of first appearance. */
typedef struct {
    Table *parts;
    size_t count, capacity;
} Partition;

Partition partition(const Table *table, Columns keys);

/* A summary of one column: count, sum, mean, median, spread, min, max or distinct. */
Value aggregate(const char *name, const Table *table, size_t column);

/* A copy of the table, ordered by one column. */
Table sorted_by(const Table *table, size_t column, bool descending);

#endif
