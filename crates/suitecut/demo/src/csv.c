/* Reads separated values with a header line. Quoting follows RFC 4180. */
#include <stdio.h>
#include <string.h>

#include "table.h"

typedef struct {
    const char *path;
    const char *next;
    char separator;
    int line;
} Reader;

static const char *read_file(const char *path)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        fail("cannot open %s", path);
    Buffer text = {0};
    char chunk[4096];
    while (fgets(chunk, sizeof chunk, file))
        buffer_add_text(&text, chunk);
    fclose(file);
    return buffer_take(&text);
}

/* The first of comma, semicolon and tab in the header line. */
static char find_separator(const char *text)
{
    char found = text[strcspn(text, ",;\t\n")];
    return found == ';' || found == '\t' ? found : ',';
}

static const char *read_quoted_cell(Reader *reader)
{
    Buffer cell = {0};
    int opened = reader->line;
    for (reader->next++;; reader->next++) {
        char c = *reader->next;
        if (c == '\0')
            fail("%s:%d: a quote is never closed", reader->path, opened);
        if (c == '\n')
            reader->line++;
        if (c == '"' && *++reader->next != '"')
            return buffer_take(&cell);
        buffer_add(&cell, c);
    }
}

static const char *read_plain_cell(Reader *reader)
{
    const char stops[] = {reader->separator, '\r', '\n', '\0'};
    const char *start = reader->next;
    size_t length = strcspn(start, stops);
    reader->next += length;
    return copy_text(start, length);
}

static List read_record(Reader *reader)
{
    List cells = {0};
    for (;;) {
        list_add(&cells, *reader->next == '"' ? read_quoted_cell(reader) : read_plain_cell(reader));
        if (*reader->next != reader->separator)
            break;
        reader->next++;
    }
    if (!strchr("\r\n", *reader->next))
        fail("%s:%d: text follows a closing quote", reader->path, reader->line);
    return cells;
}

/* Passes line ends and blank lines. Returns false at the end of the file. */
static bool find_record(Reader *reader)
{
    for (; *reader->next == '\r' || *reader->next == '\n'; reader->next++)
        reader->line += *reader->next == '\n';
    return *reader->next != '\0';
}

Table csv_read(const char *path)
{
    Reader reader = {path, read_file(path), ',', 1};
    if (!find_record(&reader))
        fail("%s has no header", path);
    reader.separator = find_separator(reader.next);
    Table table = table_with_columns(read_record(&reader));
    while (find_record(&reader)) {
        List cells = read_record(&reader);
        if (cells.count > table.columns.count)
            fail("%s:%d: more cells than columns", path, reader.line);
        while (cells.count < table.columns.count)
            list_add(&cells, "");
        table_add_row(&table, cells.items);
    }
    return table;
}
