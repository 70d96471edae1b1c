/* Computes a formula for one row. Arithmetic on an empty cell gives an empty cell. */
#include <math.h>

#include "formula.h"

static Value compare(Operation operation, Value left, Value right)
{
    int order = value_compare(left, right);
    if (operation == EQUAL)
        return boolean_value(order == 0);
    if (operation == UNEQUAL)
        return boolean_value(order != 0);
    if (left.type != right.type)
        return boolean_value(false);
    switch (operation) {
    case LESS:
        return boolean_value(order < 0);
    case AT_MOST:
        return boolean_value(order <= 0);
    case GREATER:
        return boolean_value(order > 0);
    default:
        return boolean_value(order >= 0);
    }
}

static Value date_arithmetic(Operation operation, Value date, Value other)
{
    if (operation == SUBTRACT && other.type == DATE)
        return number_value(date.number - other.number);
    if (operation != ADD && operation != SUBTRACT)
        fail("dates can only be added to and subtracted from");
    double days = value_require(other, NUMBER, "moving a date");
    return date_value((long)(operation == ADD ? date.number + days : date.number - days));
}

static Value arithmetic(Operation operation, Value left, Value right)
{
    if (left.type == EMPTY || right.type == EMPTY)
        return empty_value();
    if (left.type == DATE)
        return date_arithmetic(operation, left, right);
    double a = value_require(left, NUMBER, "arithmetic");
    double b = value_require(right, NUMBER, "arithmetic");
    switch (operation) {
    case ADD:
        return number_value(a + b);
    case SUBTRACT:
        return number_value(a - b);
    case MULTIPLY:
        return number_value(a * b);
    default:
        if (b == 0)
            return empty_value();
        return number_value(operation == DIVIDE ? a / b : fmod(a, b));
    }
}

static Value call(const Formula *formula, Row row)
{
    Value arguments[MAX_OPERANDS];
    for (size_t i = 0; i < formula->function->arity; i++) {
        arguments[i] = formula_evaluate(formula->operands[i], row);
        if (arguments[i].type == EMPTY && !formula->function->takes_empty)
            return empty_value();
    }
    return formula->function->call(arguments);
}

static Value combine(Operation operation, Value left, Value right)
{
    if (operation == LIKE)
        return boolean_value(glob_matches(value_format(right), value_format(left)));
    if (operation == CONCATENATE)
        return text_value(format_text("%s%s", value_format(left), value_format(right)));
    if (operation >= EQUAL && operation <= AT_LEAST)
        return compare(operation, left, right);
    return arithmetic(operation, left, right);
}

static bool holds(const Formula *formula, Row row)
{
    return value_is_true(formula_evaluate(formula, row));
}

Value formula_evaluate(const Formula *formula, Row row)
{
    const Formula *left = formula->operands[0], *right = formula->operands[1];
    switch (formula->operation) {
    case CONSTANT:
        return formula->constant;
    case COLUMN:
        return value_parse(row[formula->column]);
    case CALL:
        return call(formula, row);
    case NEGATE:
        return arithmetic(SUBTRACT, number_value(0), formula_evaluate(left, row));
    case NOT:
        return boolean_value(!holds(left, row));
    case AND:
        return boolean_value(holds(left, row) && holds(right, row));
    case OR:
        return boolean_value(holds(left, row) || holds(right, row));
    default: {
        Value first = formula_evaluate(left, row);
        return combine(formula->operation, first, formula_evaluate(right, row));
    }
    }
}
