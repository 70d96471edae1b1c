/* Steps that choose rows. */
#include <string.h>

#include "formula.h"
#include "steps.h"

Table step_where(const Table *input, char **words)
{
    const Formula *condition = formula_parse(words[0], input);
    Table output = table_with_columns(input->columns);
    for (size_t i = 0; i < input->count; i++) {
        if (value_is_true(formula_evaluate(condition, input->rows[i])))
            table_add_row(&output, input->rows[i]);
    }
    return output;
}

static Table row_range(const Table *input, size_t first, size_t end)
{
    Table output = table_with_columns(input->columns);
    for (size_t i = first; i < end && i < input->count; i++)
        table_add_row(&output, input->rows[i]);
    return output;
}

Table step_head(const Table *input, char **words)
{
    return row_range(input, 0, parse_count(words[0]));
}

Table step_tail(const Table *input, char **words)
{
    size_t wanted = parse_count(words[0]);
    return row_range(input, wanted < input->count ? input->count - wanted : 0, input->count);
}

static bool same_key(Row a, Row b, Columns keys)
{
    for (size_t i = 0; i < keys.count; i++) {
        if (strcmp(a[keys.at[i]], b[keys.at[i]]) != 0)
            return false;
    }
    return true;
}

Partition partition(const Table *table, Columns keys)
{
    Partition result = {0};
    for (size_t i = 0; i < table->count; i++) {
        size_t part = 0;
        while (part < result.count && !same_key(result.parts[part].rows[0], table->rows[i], keys))
            part++;
        if (part == result.count) {
            result.parts = make_room(result.parts, result.count, &result.capacity, sizeof(Table));
            result.parts[result.count++] = table_with_columns(table->columns);
        }
        table_add_row(&result.parts[part], table->rows[i]);
    }
    return result;
}

Table step_unique(const Table *input, char **words)
{
    Partition groups = partition(input, table_columns(input, words[0]));
    Table output = table_with_columns(input->columns);
    for (size_t i = 0; i < groups.count; i++)
        table_add_row(&output, groups.parts[i].rows[0]);
    return output;
}
