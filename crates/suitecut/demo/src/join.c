/* Steps that bring in the columns of a second file, matched on a key through a hash table. */
#include <stdint.h>
#include <string.h>

#include "steps.h"

typedef struct Entry {
    Row row;
    const struct Entry *next;
} Entry;

typedef struct {
    const Entry **buckets;
    size_t size, key;
} Index;

/* FNV-1a. */
static uint32_t hash(const char *text)
{
    uint32_t state = 2166136261u;
    for (; *text; text++)
        state = (state ^ (unsigned char)*text) * 16777619u;
    return state;
}

static Index build_index(const Table *table, size_t key)
{
    Index index = {NULL, 2 * table->count + 1, key};
    index.buckets = allocate(index.size * sizeof *index.buckets);
    /* Backwards, so that each chain is in the file's order. */
    for (size_t i = table->count; i-- > 0;) {
        const Entry **bucket = &index.buckets[hash(table->rows[i][key]) % index.size];
        Entry *entry = allocate(sizeof *entry);
        *entry = (Entry){table->rows[i], *bucket};
        *bucket = entry;
    }
    return index;
}

static bool has_name(List names, const char *name)
{
    for (size_t i = 0; i < names.count; i++) {
        if (strcmp(names.items[i], name) == 0)
            return true;
    }
    return false;
}

static List joined_names(const Table *left, const Table *right, size_t right_key)
{
    List names = {0};
    for (size_t i = 0; i < left->columns.count; i++)
        list_add(&names, left->columns.items[i]);
    for (size_t i = 0; i < right->columns.count; i++) {
        const char *name = right->columns.items[i];
        if (i != right_key)
            list_add(&names, has_name(names, name) ? format_text("%s_2", name) : name);
    }
    return names;
}

static void add_pair(Table *output, Row left, size_t left_width, Row right, size_t right_key)
{
    Row row = memcpy(table_new_row(output), left, left_width * sizeof *row);
    for (size_t i = 0; right && left_width + i < output->columns.count; i++)
        row[left_width + i] = right[i < right_key ? i : i + 1];
}

static Table join(const Table *left, char **words, bool keep_unmatched)
{
    Table right = csv_read(words[0]);
    size_t key = table_column(left, words[1]);
    Index index = build_index(&right, table_column(&right, words[1]));
    Table output = table_with_columns(joined_names(left, &right, index.key));
    for (size_t i = 0; i < left->count; i++) {
        Row row = left->rows[i];
        size_t before = output.count;
        for (const Entry *entry = index.buckets[hash(row[key]) % index.size]; entry; entry = entry->next) {
            if (strcmp(entry->row[index.key], row[key]) == 0)
                add_pair(&output, row, left->columns.count, entry->row, index.key);
        }
        if (keep_unmatched && output.count == before)
            add_pair(&output, row, left->columns.count, NULL, index.key);
    }
    return output;
}

Table step_join(const Table *input, char **words)
{
    return join(input, words, false);
}

Table step_lookup(const Table *input, char **words)
{
    return join(input, words, true);
}
