/* Steps that choose, name and compute columns. */
#include <string.h>

#include "formula.h"
#include "steps.h"

static Table project(const Table *input, Columns chosen)
{
    List names = {0};
    for (size_t i = 0; i < chosen.count; i++)
        list_add(&names, input->columns.items[chosen.at[i]]);
    Table output = table_with_columns(names);
    for (size_t i = 0; i < input->count; i++) {
        Row row = table_new_row(&output);
        for (size_t column = 0; column < chosen.count; column++)
            row[column] = input->rows[i][chosen.at[column]];
    }
    return output;
}

Table step_keep(const Table *input, char **words)
{
    return project(input, table_columns(input, words[0]));
}

Table step_drop(const Table *input, char **words)
{
    Columns dropped = table_columns(input, words[0]);
    Columns kept = {allocate(input->columns.count * sizeof(size_t)), 0};
    for (size_t column = 0; column < input->columns.count; column++) {
        bool keep = true;
        for (size_t i = 0; i < dropped.count; i++)
            keep &= dropped.at[i] != column;
        if (keep)
            kept.at[kept.count++] = column;
    }
    if (kept.count == 0)
        fail("drop would leave no column");
    return project(input, kept);
}

Table step_rename(const Table *input, char **words)
{
    size_t renamed = table_column(input, words[0]);
    List names = {0};
    for (size_t column = 0; column < input->columns.count; column++)
        list_add(&names, column == renamed ? words[1] : input->columns.items[column]);
    Table output = table_with_columns(names);
    for (size_t i = 0; i < input->count; i++)
        table_add_row(&output, input->rows[i]);
    return output;
}

Table step_add(const Table *input, char **words)
{
    const Formula *formula = formula_parse(words[1], input);
    size_t width = input->columns.count;
    List names = {0};
    for (size_t column = 0; column < width; column++)
        list_add(&names, input->columns.items[column]);
    list_add(&names, words[0]);
    Table output = table_with_columns(names);
    for (size_t i = 0; i < input->count; i++) {
        Row row = memcpy(table_new_row(&output), input->rows[i], width * sizeof *row);
        row[width] = value_format(formula_evaluate(formula, input->rows[i]));
    }
    return output;
}

/* An empty cell takes the value of the cell above it. */
Table step_fill(const Table *input, char **words)
{
    size_t column = table_column(input, words[0]);
    const char *above = "";
    Table output = table_with_columns(input->columns);
    for (size_t i = 0; i < input->count; i++) {
        Row row = memcpy(table_new_row(&output), input->rows[i], input->columns.count * sizeof *row);
        if (*row[column])
            above = row[column];
        else
            row[column] = above;
    }
    return output;
}
