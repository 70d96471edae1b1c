/* Formulas over the cells of a row, such as: price * quantity > 100 and year(ordered) = 2024 */
#ifndef FORMULA_H
#define FORMULA_H

#include "table.h"
#include "value.h"

#define MAX_OPERANDS 3

typedef enum { TOKEN_END, TOKEN_NUMBER, TOKEN_STRING, TOKEN_NAME, TOKEN_SYMBOL } TokenKind;

typedef struct {
    TokenKind kind;
    const char *text;
} Token;

/* Reads one token and moves the cursor past it. */
Token next_token(const char **cursor);

typedef struct {
    const char *name;
    size_t arity;
    bool takes_empty; /* if not, an empty argument gives an empty result */
    Value (*call)(const Value *arguments);
} Function;

const Function *find_function(const char *name);

typedef enum {
    CONSTANT, COLUMN, CALL, NEGATE, NOT, AND, OR,
    EQUAL, UNEQUAL, LESS, AT_MOST, GREATER, AT_LEAST, LIKE,
    CONCATENATE, ADD, SUBTRACT, MULTIPLY, DIVIDE, REMAINDER
} Operation;

typedef struct Formula {
    Operation operation;
    Value constant;
    size_t column;
    const Function *function;
    const struct Formula *operands[MAX_OPERANDS];
} Formula;

const Formula *formula_parse(const char *source, const Table *table);
Value formula_evaluate(const Formula *formula, Row row);

/* Shell-style patterns: *, ?, [a-z] and [!a-z]. */
bool glob_matches(const char *pattern, const char *text);

#endif
