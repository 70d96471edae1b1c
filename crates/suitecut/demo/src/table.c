#include "table.h"

#include <string.h>

Table table_with_columns(List columns)
{
    for (size_t i = 0; i < columns.count; i++) {
        for (size_t j = 0; j < i; j++) {
            if (strcmp(columns.items[i], columns.items[j]) == 0)
                fail("two columns are called '%s'", columns.items[i]);
        }
    }
    return (Table){.columns = columns};
}

void table_add_row(Table *table, Row row)
{
    table->rows = make_room(table->rows, table->count, &table->capacity, sizeof(Row));
    table->rows[table->count++] = row;
}

Row table_new_row(Table *table)
{
    Row row = allocate(table->columns.count * sizeof *row);
    for (size_t i = 0; i < table->columns.count; i++)
        row[i] = "";
    table_add_row(table, row);
    return row;
}

size_t table_column(const Table *table, const char *name)
{
    for (size_t i = 0; i < table->columns.count; i++) {
        if (strcmp(table->columns.items[i], name) == 0)
            return i;
    }
    fail("there is no column '%s'", name);
}

Columns table_columns(const Table *table, const char *names)
{
    List list = split(names, ',');
    Columns columns = {allocate(list.count * sizeof(size_t)), list.count};
    for (size_t i = 0; i < list.count; i++)
        columns.at[i] = table_column(table, list.items[i]);
    return columns;
}
