/* Prints a table in one of five formats. */
#include <stdio.h>
#include <string.h>

#include "table.h"
#include "value.h"

/* True if the column holds numbers and nothing else. Such columns are aligned right. */
static bool is_numeric(const Table *table, size_t column)
{
    bool any = false;
    for (size_t i = 0; i < table->count; i++) {
        Type type = value_parse(table->rows[i][column]).type;
        if (type == NUMBER)
            any = true;
        else if (type != EMPTY)
            return false;
    }
    return any;
}

static void write_csv_cell(const char *cell)
{
    if (!strpbrk(cell, ",\"\r\n")) {
        fputs(cell, stdout);
        return;
    }
    putchar('"');
    for (; *cell; cell++) {
        if (*cell == '"')
            putchar('"');
        putchar(*cell);
    }
    putchar('"');
}

static void write_csv_row(Row row, size_t width)
{
    for (size_t i = 0; i < width; i++) {
        if (i > 0)
            putchar(',');
        write_csv_cell(row[i]);
    }
    putchar('\n');
}

static void write_csv(const Table *table)
{
    write_csv_row(table->columns.items, table->columns.count);
    for (size_t i = 0; i < table->count; i++)
        write_csv_row(table->rows[i], table->columns.count);
}

typedef struct {
    size_t width;
    bool right;
} Layout;

static void write_aligned_row(Row row, const Layout *layout, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        int padding = (int)(layout[i].width - strlen(row[i]));
        if (layout[i].right)
            printf("%*s", padding, "");
        for (const char *c = row[i]; *c; c++)
            putchar(*c == '\n' ? ' ' : *c);
        if (i + 1 < count)
            printf("%*s", layout[i].right ? 2 : padding + 2, "");
    }
    putchar('\n');
}

static void write_aligned(const Table *table)
{
    size_t count = table->columns.count;
    Layout *layout = allocate(count * sizeof *layout);
    Row rule = allocate(count * sizeof *rule);
    for (size_t column = 0; column < count; column++) {
        size_t width = strlen(table->columns.items[column]);
        for (size_t i = 0; i < table->count; i++) {
            if (strlen(table->rows[i][column]) > width)
                width = strlen(table->rows[i][column]);
        }
        layout[column] = (Layout){width, is_numeric(table, column)};
        rule[column] = memset(allocate(width + 1), '-', width);
    }
    write_aligned_row(table->columns.items, layout, count);
    write_aligned_row(rule, layout, count);
    for (size_t i = 0; i < table->count; i++)
        write_aligned_row(table->rows[i], layout, count);
    printf("(%zu row%s)\n", table->count, table->count == 1 ? "" : "s");
}

static void write_json_string(const char *text)
{
    putchar('"');
    for (; *text; text++) {
        if (*text == '"' || *text == '\\')
            printf("\\%c", *text);
        else if ((unsigned char)*text < ' ')
            printf("\\u%04x", *text);
        else
            putchar(*text);
    }
    putchar('"');
}

static void write_json_cell(const char *cell)
{
    Value value = value_parse(cell);
    if (value.type == EMPTY)
        fputs("null", stdout);
    else if (value.type == NUMBER || value.type == BOOLEAN)
        fputs(value_format(value), stdout);
    else
        write_json_string(cell);
}

static void write_json(const Table *table)
{
    putchar('[');
    for (size_t i = 0; i < table->count; i++) {
        fputs(i > 0 ? ",\n  {" : "\n  {", stdout);
        for (size_t column = 0; column < table->columns.count; column++) {
            if (column > 0)
                fputs(", ", stdout);
            write_json_string(table->columns.items[column]);
            fputs(": ", stdout);
            write_json_cell(table->rows[i][column]);
        }
        putchar('}');
    }
    puts(table->count > 0 ? "\n]" : "]");
}

static void write_markdown_row(Row row, size_t width)
{
    for (size_t i = 0; i < width; i++) {
        fputs("| ", stdout);
        for (const char *c = row[i]; *c; c++) {
            if (*c == '\n')
                fputs("<br>", stdout);
            else if (strchr("|*_<\\", *c))
                printf("\\%c", *c);
            else
                putchar(*c);
        }
        putchar(' ');
    }
    puts("|");
}

static void write_markdown(const Table *table)
{
    write_markdown_row(table->columns.items, table->columns.count);
    for (size_t column = 0; column < table->columns.count; column++)
        fputs(is_numeric(table, column) ? "|--:" : "|---", stdout);
    puts("|");
    for (size_t i = 0; i < table->count; i++)
        write_markdown_row(table->rows[i], table->columns.count);
}

static void write_html_text(const char *text)
{
    for (; *text; text++) {
        switch (*text) {
        case '<':
            fputs("&lt;", stdout);
            break;
        case '>':
            fputs("&gt;", stdout);
            break;
        case '&':
            fputs("&amp;", stdout);
            break;
        default:
            putchar(*text);
        }
    }
}

static void write_html_row(Row row, size_t width, const char *tag)
{
    fputs("  <tr>", stdout);
    for (size_t i = 0; i < width; i++) {
        printf("<%s>", tag);
        write_html_text(row[i]);
        printf("</%s>", tag);
    }
    puts("</tr>");
}

static void write_html(const Table *table)
{
    puts("<table>");
    write_html_row(table->columns.items, table->columns.count, "th");
    for (size_t i = 0; i < table->count; i++)
        write_html_row(table->rows[i], table->columns.count, "td");
    puts("</table>");
}

void table_write(const Table *table, const char *format)
{
    static const struct {
        const char *name;
        void (*write)(const Table *);
    } formats[] = {
        {"csv", write_csv},           {"text", write_aligned}, {"json", write_json},
        {"markdown", write_markdown}, {"html", write_html},
    };
    for (size_t i = 0; i < COUNT(formats); i++) {
        if (strcmp(formats[i].name, format) == 0) {
            formats[i].write(table);
            return;
        }
    }
    fail("there is no format '%s'", format);
}
