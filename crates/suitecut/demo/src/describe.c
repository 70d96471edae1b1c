/* Steps that give a first look at unknown data. */
#include <string.h>

#include "steps.h"

#define BAR_WIDTH 20
#define MAX_BINS 1000

/* The type that all filled cells have, or else text. */
static Type column_type(const Table *table, size_t column)
{
    Type common = EMPTY;
    for (size_t i = 0; i < table->count; i++) {
        Type type = value_parse(table->rows[i][column]).type;
        if (common == EMPTY)
            common = type;
        else if (type != EMPTY && type != common)
            return TEXT;
    }
    return common;
}

Table step_describe(const Table *input, char **words)
{
    (void)words;
    Table output = table_with_columns(split("column,type,count,distinct,min,max,mean", ','));
    for (size_t column = 0; column < input->columns.count; column++) {
        Type type = column_type(input, column);
        Row row = table_new_row(&output);
        row[0] = input->columns.items[column];
        row[1] = type_name(type);
        size_t end = type == NUMBER ? output.columns.count : output.columns.count - 1;
        for (size_t i = 2; i < end; i++)
            row[i] = value_format(aggregate(output.columns.items[i], input, column));
    }
    return output;
}

static size_t *count_bins(const Table *table, size_t column, double low, double width, size_t bins)
{
    size_t *counts = allocate(bins * sizeof *counts);
    for (size_t i = 0; i < table->count; i++) {
        Value value = value_parse(table->rows[i][column]);
        if (value.type == EMPTY)
            continue;
        size_t bin = width > 0 ? (size_t)((value.number - low) / width) : 0;
        counts[bin < bins ? bin : bins - 1]++;
    }
    return counts;
}

Table step_histogram(const Table *input, char **words)
{
    size_t column = table_column(input, words[0]), bins = parse_count(words[1]);
    Type type = column_type(input, column);
    if (bins == 0 || bins > MAX_BINS)
        fail("a histogram has 1 to %d bins", MAX_BINS);
    Table output = table_with_columns(split("from,count,bar", ','));
    if (type == EMPTY)
        return output;
    if (type != NUMBER && type != DATE)
        fail("a histogram needs numbers or dates, and '%s' is %s", words[0], type_name(type));

    double low = aggregate("min", input, column).number;
    double width = (aggregate("max", input, column).number - low) / (double)bins;
    size_t *counts = count_bins(input, column, low, width, bins), fullest = 0;
    for (size_t bin = 0; bin < bins; bin++) {
        if (counts[bin] > fullest)
            fullest = counts[bin];
    }
    for (size_t bin = 0; bin < bins; bin++) {
        Row row = table_new_row(&output);
        row[0] = value_format((Value){type, low + width * (double)bin, NULL});
        row[1] = format_text("%zu", counts[bin]);
        row[2] = memset(allocate(BAR_WIDTH + 1), '#', counts[bin] * BAR_WIDTH / fullest);
    }
    return output;
}
