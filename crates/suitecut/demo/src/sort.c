/* A stable merge sort, so that sorting by the last key first orders by all keys. */
#include <string.h>

#include "steps.h"

typedef struct {
    Value key;
    Row row;
} Item;

static bool may_precede(const Item *a, const Item *b, bool descending)
{
    int order = value_compare(a->key, b->key);
    return descending ? order >= 0 : order <= 0;
}

static void merge_sort(Item *items, Item *scratch, size_t count, bool descending)
{
    if (count < 2)
        return;
    size_t middle = count / 2, left = 0, right = middle;
    merge_sort(items, scratch, middle, descending);
    merge_sort(items + middle, scratch, count - middle, descending);
    for (size_t i = 0; i < count; i++) {
        if (right == count || (left < middle && may_precede(&items[left], &items[right], descending)))
            scratch[i] = items[left++];
        else
            scratch[i] = items[right++];
    }
    memcpy(items, scratch, count * sizeof *items);
}

Table sorted_by(const Table *table, size_t column, bool descending)
{
    Item *items = allocate(2 * table->count * sizeof *items);
    for (size_t i = 0; i < table->count; i++)
        items[i] = (Item){value_parse(table->rows[i][column]), table->rows[i]};
    merge_sort(items, items + table->count, table->count, descending);
    Table output = table_with_columns(table->columns);
    for (size_t i = 0; i < table->count; i++)
        table_add_row(&output, items[i].row);
    return output;
}

/* A minus before a column's name turns its order round. */
Table step_sort(const Table *input, char **words)
{
    List keys = split(words[0], ',');
    Table output = *input;
    for (size_t i = keys.count; i-- > 0;) {
        bool descending = keys.items[i][0] == '-';
        output = sorted_by(&output, table_column(input, keys.items[i] + descending), descending);
    }
    return output;
}
