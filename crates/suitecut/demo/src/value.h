/* Cells are text. A value is a cell read as what it looks like. */
#ifndef VALUE_H
#define VALUE_H

#include <stdbool.h>

/* Values of different types sort in this order. */
typedef enum { EMPTY, BOOLEAN, NUMBER, DATE, TEXT } Type;

typedef struct {
    Type type;
    double number; /* of a boolean, a number or a date */
    const char *text;
} Value;

Value empty_value(void);
Value boolean_value(bool truth);
Value number_value(double number);
Value date_value(long days);
Value text_value(const char *text);

Value value_parse(const char *cell);
const char *value_format(Value value);
const char *type_name(Type type);
bool value_is_true(Value value);
int value_compare(Value left, Value right);

/* Fails unless the value has the type. `user` is who needs it. */
double value_require(Value value, Type type, const char *user);

#endif
