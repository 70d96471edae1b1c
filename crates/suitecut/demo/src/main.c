/* tally: filters, joins and summarizes CSV files.
 *
 *     tally --to text orders.csv where 'price > 20' group item sum:quantity sort -sum_quantity
 */
#include <stdio.h>
#include <string.h>

#include "steps.h"

typedef struct {
    const char *name;
    int word_count;
    Step *run;
    const char *words, *purpose;
} Command;

static const Command commands[] = {
    {"where", 1, step_where, "FORMULA", "keep the rows for which the formula holds"},
    {"head", 1, step_head, "N", "keep the first rows"},
    {"tail", 1, step_tail, "N", "keep the last rows"},
    {"unique", 1, step_unique, "COLUMNS", "keep the first row of each key"},
    {"keep", 1, step_keep, "COLUMNS", "keep these columns, in this order"},
    {"drop", 1, step_drop, "COLUMNS", "remove these columns"},
    {"rename", 2, step_rename, "OLD NEW", "rename a column"},
    {"add", 2, step_add, "NAME FORMULA", "compute a new column"},
    {"fill", 1, step_fill, "COLUMN", "fill empty cells from above"},
    {"sort", 1, step_sort, "COLUMNS", "order the rows; -COLUMN falls"},
    {"group", 2, step_group, "COLUMNS SUMMARIES", "one row for each key, with summaries such as sum:price"},
    {"pivot", 3, step_pivot, "DOWN ACROSS SUMMARY", "a cross table"},
    {"join", 2, step_join, "FILE KEY", "pair the rows with those of another file"},
    {"lookup", 2, step_lookup, "FILE KEY", "the same, keeping rows without a partner"},
    {"describe", 0, step_describe, "", "the type and range of each column"},
    {"histogram", 2, step_histogram, "COLUMN BINS", "how numbers or dates are spread"},
};

static void print_help(void)
{
    puts("usage: tally [--to csv|text|json|markdown|html] FILE [STEP]...\n\nSteps run from left to right:");
    for (size_t i = 0; i < COUNT(commands); i++)
        printf("  %-9s %-19s  %s\n", commands[i].name, commands[i].words, commands[i].purpose);
}

static const Command *find_command(const char *name)
{
    for (size_t i = 0; i < COUNT(commands); i++) {
        if (strcmp(commands[i].name, name) == 0)
            return &commands[i];
    }
    fail("there is no step '%s'; try --help", name);
}

static Table run_steps(Table table, char **words, char **end)
{
    while (words < end) {
        const Command *command = find_command(*words++);
        if (end - words < command->word_count)
            fail("usage: %s %s", command->name, command->words);
        table = command->run(&table, words);
        words += command->word_count;
    }
    return table;
}

int main(int argc, char **argv)
{
    const char *format = "csv";
    char **words = argv + 1, **end = argv + argc;
    for (; words < end && strncmp(*words, "--", 2) == 0; words++) {
        if (strcmp(*words, "--help") == 0) {
            print_help();
            return 0;
        }
        if (strcmp(*words, "--to") != 0 || ++words == end)
            fail("the options are --to FORMAT and --help");
        format = *words;
    }
    if (words == end)
        fail("name a file; try --help");

    Table result = run_steps(csv_read(*words), words + 1, end);
    table_write(&result, format);
    release_all();
    return 0;
}
