/* The functions that formulas can call. */
#include <ctype.h>
#include <math.h>
#include <string.h>

#include "date.h"
#include "formula.h"

static Value call_abs(const Value *arguments)
{
    return number_value(fabs(value_require(arguments[0], NUMBER, "abs")));
}

static Value call_round(const Value *arguments)
{
    double number = value_require(arguments[0], NUMBER, "round");
    double scale = pow(10, value_require(arguments[1], NUMBER, "round"));
    return number_value(round(number * scale) / scale);
}

static Value call_min(const Value *arguments)
{
    return arguments[value_compare(arguments[0], arguments[1]) > 0];
}

static Value call_max(const Value *arguments)
{
    return arguments[value_compare(arguments[0], arguments[1]) < 0];
}

static Value call_if(const Value *arguments)
{
    return value_is_true(arguments[0]) ? arguments[1] : arguments[2];
}

static Value call_default(const Value *arguments)
{
    return arguments[0].type == EMPTY ? arguments[1] : arguments[0];
}

static Value map_letters(Value value, int (*change)(int))
{
    Buffer result = {0};
    for (const char *c = value_format(value); *c; c++)
        buffer_add(&result, (char)change((unsigned char)*c));
    return text_value(buffer_take(&result));
}

static Value call_upper(const Value *arguments)
{
    return map_letters(arguments[0], toupper);
}

static Value call_lower(const Value *arguments)
{
    return map_letters(arguments[0], tolower);
}

static Value call_length(const Value *arguments)
{
    return number_value((double)strlen(value_format(arguments[0])));
}

static Value call_trim(const Value *arguments)
{
    const char *text = value_format(arguments[0]);
    while (isspace((unsigned char)*text))
        text++;
    size_t length = strlen(text);
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        length--;
    return value_parse(copy_text(text, length));
}

/* slice(text, first, length), counting from 1. */
static Value call_slice(const Value *arguments)
{
    const char *text = value_format(arguments[0]);
    double first = value_require(arguments[1], NUMBER, "slice");
    double length = value_require(arguments[2], NUMBER, "slice");
    if (first < 1 || length < 0)
        fail("slice counts from 1");
    if (first > (double)strlen(text))
        return empty_value();
    text += (size_t)first - 1;
    return text_value(copy_text(text, (size_t)fmin(length, (double)strlen(text))));
}

static Value call_replace(const Value *arguments)
{
    const char *text = value_format(arguments[0]), *old = value_format(arguments[1]);
    size_t length = strlen(old);
    Buffer result = {0};
    while (*text) {
        if (length > 0 && strncmp(text, old, length) == 0) {
            buffer_add_text(&result, value_format(arguments[2]));
            text += length;
        } else {
            buffer_add(&result, *text++);
        }
    }
    return text_value(buffer_take(&result));
}

static Value call_year(const Value *arguments)
{
    return number_value(date_split((long)value_require(arguments[0], DATE, "year")).year);
}

static Value call_month(const Value *arguments)
{
    return number_value(date_split((long)value_require(arguments[0], DATE, "month")).month);
}

static Value call_weekday(const Value *arguments)
{
    return text_value(date_weekday((long)value_require(arguments[0], DATE, "weekday")));
}

static Value call_add_months(const Value *arguments)
{
    long days = (long)value_require(arguments[0], DATE, "add_months");
    int months = (int)value_require(arguments[1], NUMBER, "add_months");
    return date_value(date_add_months(days, months));
}

static const Function functions[] = {
    {"abs", 1, false, call_abs},
    {"round", 2, false, call_round},
    {"min", 2, false, call_min},
    {"max", 2, false, call_max},
    {"if", 3, true, call_if},
    {"default", 2, true, call_default},
    {"upper", 1, false, call_upper},
    {"lower", 1, false, call_lower},
    {"length", 1, true, call_length},
    {"trim", 1, false, call_trim},
    {"slice", 3, false, call_slice},
    {"replace", 3, true, call_replace},
    {"year", 1, false, call_year},
    {"month", 1, false, call_month},
    {"weekday", 1, false, call_weekday},
    {"add_months", 2, false, call_add_months},
};

const Function *find_function(const char *name)
{
    for (size_t i = 0; i < COUNT(functions); i++) {
        if (strcmp(functions[i].name, name) == 0)
            return &functions[i];
    }
    fail("there is no function '%s'", name);
}
