/* Summaries of a column. Empty cells do not count. */
#include <math.h>
#include <string.h>

#include "steps.h"

/* The filled cells of a column, in rising order. */
typedef struct {
    Value *values;
    size_t count;
} Sample;

static Sample take_sample(const Table *table, size_t column)
{
    Table sorted = sorted_by(table, column, false);
    Sample sample = {allocate(sorted.count * sizeof(Value)), 0};
    for (size_t i = 0; i < sorted.count; i++) {
        if (*sorted.rows[i][column])
            sample.values[sample.count++] = value_parse(sorted.rows[i][column]);
    }
    return sample;
}

static Value count_of(Sample sample)
{
    return number_value((double)sample.count);
}

static Value distinct_of(Sample sample)
{
    size_t distinct = 0;
    for (size_t i = 0; i < sample.count; i++)
        distinct += i == 0 || value_compare(sample.values[i - 1], sample.values[i]) != 0;
    return number_value((double)distinct);
}

static Value sum_of(Sample sample)
{
    double sum = 0;
    for (size_t i = 0; i < sample.count; i++)
        sum += value_require(sample.values[i], NUMBER, "a sum");
    return number_value(sum);
}

static Value mean_of(Sample sample)
{
    return number_value(sum_of(sample).number / (double)sample.count);
}

static Value median_of(Sample sample)
{
    size_t middle = sample.count / 2;
    if (sample.count % 2 == 1)
        return sample.values[middle];
    return mean_of((Sample){sample.values + middle - 1, 2});
}

/* The sample's standard deviation. */
static Value spread_of(Sample sample)
{
    double mean = mean_of(sample).number, squares = 0;
    for (size_t i = 0; i < sample.count; i++)
        squares += (sample.values[i].number - mean) * (sample.values[i].number - mean);
    return number_value(sqrt(squares / (double)(sample.count - 1)));
}

static Value min_of(Sample sample)
{
    return sample.values[0];
}

static Value max_of(Sample sample)
{
    return sample.values[sample.count - 1];
}

Value aggregate(const char *name, const Table *table, size_t column)
{
    static const struct {
        const char *name;
        size_t fewest_values;
        Value (*compute)(Sample);
    } summaries[] = {
        {"count", 0, count_of},   {"distinct", 0, distinct_of}, {"sum", 0, sum_of}, {"mean", 1, mean_of},
        {"median", 1, median_of}, {"spread", 2, spread_of},     {"min", 1, min_of}, {"max", 1, max_of},
    };
    for (size_t i = 0; i < COUNT(summaries); i++) {
        if (strcmp(summaries[i].name, name) == 0) {
            Sample sample = take_sample(table, column);
            return sample.count < summaries[i].fewest_values ? empty_value() : summaries[i].compute(sample);
        }
    }
    fail("there is no summary '%s'", name);
}
