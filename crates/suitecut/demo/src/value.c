#include "value.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "date.h"
#include "util.h"

Value empty_value(void)
{
    return (Value){EMPTY, 0, NULL};
}

Value boolean_value(bool truth)
{
    return (Value){BOOLEAN, truth, NULL};
}

Value number_value(double number)
{
    return (Value){NUMBER, number, NULL};
}

Value date_value(long days)
{
    return (Value){DATE, (double)days, NULL};
}

Value text_value(const char *text)
{
    return (Value){TEXT, 0, text};
}

/* Stricter than strtod, which would take "nan" and "0x1f". */
static bool is_decimal(const char *text)
{
    int digits = 0, points = 0;
    if (*text == '-')
        text++;
    for (; *text; text++) {
        if (isdigit((unsigned char)*text))
            digits++;
        else if (*text != '.' || ++points > 1)
            return false;
    }
    return digits > 0;
}

Value value_parse(const char *cell)
{
    long days;
    if (!*cell)
        return empty_value();
    if (is_decimal(cell))
        return number_value(strtod(cell, NULL));
    if (date_parse(cell, &days))
        return date_value(days);
    if (strcmp(cell, "true") == 0 || strcmp(cell, "false") == 0)
        return boolean_value(*cell == 't');
    return text_value(cell);
}

/* At most four decimals, and no zeros at the end. */
static const char *number_format(double number)
{
    char *text = format_text("%.4f", number);
    char *last = text + strlen(text) - 1;
    while (*last == '0')
        *last-- = '\0';
    if (*last == '.')
        *last = '\0';
    return strcmp(text, "-0") == 0 ? "0" : text;
}

const char *value_format(Value value)
{
    switch (value.type) {
    case BOOLEAN:
        return value.number != 0 ? "true" : "false";
    case NUMBER:
        return number_format(value.number);
    case DATE:
        return date_format((long)value.number);
    case TEXT:
        return value.text;
    default:
        return "";
    }
}

const char *type_name(Type type)
{
    static const char *const names[] = {"empty", "boolean", "number", "date", "text"};
    return names[type];
}

bool value_is_true(Value value)
{
    if (value.type == TEXT)
        return *value.text != '\0';
    return value.number != 0;
}

int value_compare(Value left, Value right)
{
    if (left.type != right.type)
        return left.type < right.type ? -1 : 1;
    if (left.type == TEXT)
        return strcmp(left.text, right.text);
    return (left.number > right.number) - (left.number < right.number);
}

double value_require(Value value, Type type, const char *user)
{
    if (value.type != type)
        fail("%s needs a %s, not the %s '%s'", user, type_name(type), type_name(value.type), value_format(value));
    return value.number;
}
