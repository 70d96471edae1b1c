/* Steps that fold many rows into one. A summary is written NAME:COLUMN, such as sum:price. */
#include <string.h>

#include "steps.h"

typedef struct {
    const char *name;
    size_t column;
} Summary;

static Summary parse_summary(const Table *table, const char *text)
{
    List parts = split(text, ':');
    if (parts.count != 2)
        fail("write '%s' as SUMMARY:COLUMN", text);
    return (Summary){parts.items[0], table_column(table, parts.items[1])};
}

static const char *summarize(Summary summary, const Table *rows)
{
    return value_format(aggregate(summary.name, rows, summary.column));
}

Table step_group(const Table *input, char **words)
{
    Columns keys = table_columns(input, words[0]);
    List names = split(words[0], ','), wanted = split(words[1], ',');
    Summary *summaries = allocate(wanted.count * sizeof *summaries);
    for (size_t i = 0; i < wanted.count; i++) {
        summaries[i] = parse_summary(input, wanted.items[i]);
        list_add(&names, format_text("%s_%s", summaries[i].name, input->columns.items[summaries[i].column]));
    }
    Table output = table_with_columns(names);
    Partition groups = partition(input, keys);
    for (size_t group = 0; group < groups.count; group++) {
        const Table *members = &groups.parts[group];
        Row row = table_new_row(&output);
        for (size_t i = 0; i < keys.count; i++)
            row[i] = members->rows[0][keys.at[i]];
        for (size_t i = 0; i < wanted.count; i++)
            row[keys.count + i] = summarize(summaries[i], members);
    }
    return output;
}

static const char *heading(const Table *part, size_t column)
{
    const char *cell = part->rows[0][column];
    return *cell ? cell : "(none)";
}

/* A row for each value of one column, and a column for each value of another. */
Table step_pivot(const Table *input, char **words)
{
    size_t down = table_column(input, words[0]), across = table_column(input, words[1]);
    Summary summary = parse_summary(input, words[2]);
    Table ordered = sorted_by(input, across, false);
    Partition headings = partition(&ordered, (Columns){&across, 1});
    List names = {0};
    list_add(&names, words[0]);
    for (size_t i = 0; i < headings.count; i++)
        list_add(&names, heading(&headings.parts[i], across));
    Table output = table_with_columns(names);

    Partition lines = partition(input, (Columns){&down, 1});
    for (size_t line = 0; line < lines.count; line++) {
        Row row = table_new_row(&output);
        row[0] = heading(&lines.parts[line], down);
        Partition cells = partition(&lines.parts[line], (Columns){&across, 1});
        for (size_t i = 0; i < cells.count; i++)
            row[table_column(&output, heading(&cells.parts[i], across))] = summarize(summary, &cells.parts[i]);
    }
    return output;
}
