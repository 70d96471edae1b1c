/* Builds the tree of a formula by precedence climbing. */
#include <string.h>

#include "formula.h"

enum { LOOSEST = 1, COMPARISON = 3, TIGHTEST = 7 };

typedef struct {
    const char *spelling;
    Operation operation;
    int precedence;
} Operator;

static const Operator operators[] = {
    {"or", OR, 1},      {"and", AND, 2},      {"=", EQUAL, 3},   {"!=", UNEQUAL, 3},
    {"<", LESS, 3},     {"<=", AT_MOST, 3},   {">", GREATER, 3}, {">=", AT_LEAST, 3},
    {"like", LIKE, 3},  {"&", CONCATENATE, 4}, {"+", ADD, 5},     {"-", SUBTRACT, 5},
    {"*", MULTIPLY, 6}, {"/", DIVIDE, 6},     {"%", REMAINDER, 6},
};

typedef struct {
    const char *cursor;
    Token token;
    const Table *table;
} Parser;

static const Formula *parse_from(Parser *parser, int precedence);

static Token advance(Parser *parser)
{
    Token passed = parser->token;
    parser->token = next_token(&parser->cursor);
    return passed;
}

static bool is_next(const Parser *parser, const char *spelling)
{
    return parser->token.kind != TOKEN_STRING && strcmp(parser->token.text, spelling) == 0;
}

static bool accept(Parser *parser, const char *spelling)
{
    if (!is_next(parser, spelling))
        return false;
    advance(parser);
    return true;
}

static void expect(Parser *parser, const char *spelling)
{
    if (!accept(parser, spelling))
        fail("expected '%s' before %s", spelling, parser->token.text);
}

static Formula *new_node(Operation operation, const Formula *left, const Formula *right)
{
    Formula *node = allocate(sizeof *node);
    node->operation = operation;
    node->operands[0] = left;
    node->operands[1] = right;
    return node;
}

static const Formula *new_constant(Value value)
{
    Formula *node = new_node(CONSTANT, NULL, NULL);
    node->constant = value;
    return node;
}

static const Formula *parse_call(Parser *parser, const char *name)
{
    Formula *node = new_node(CALL, NULL, NULL);
    node->function = find_function(name);
    for (size_t i = 0; i < node->function->arity; i++) {
        if (i > 0)
            expect(parser, ",");
        node->operands[i] = parse_from(parser, LOOSEST);
    }
    expect(parser, ")");
    return node;
}

static const Formula *parse_name(Parser *parser, const char *name)
{
    if (accept(parser, "("))
        return parse_call(parser, name);
    if (value_parse(name).type == BOOLEAN)
        return new_constant(value_parse(name));
    Formula *node = new_node(COLUMN, NULL, NULL);
    node->column = table_column(parser->table, name);
    return node;
}

static const Formula *parse_operand(Parser *parser)
{
    if (accept(parser, "-"))
        return new_node(NEGATE, parse_from(parser, TIGHTEST), NULL);
    if (accept(parser, "not"))
        return new_node(NOT, parse_from(parser, COMPARISON), NULL);
    if (accept(parser, "(")) {
        const Formula *inner = parse_from(parser, LOOSEST);
        expect(parser, ")");
        return inner;
    }
    Token token = advance(parser);
    if (token.kind == TOKEN_NAME)
        return parse_name(parser, token.text);
    if (token.kind != TOKEN_NUMBER && token.kind != TOKEN_STRING)
        fail("expected a value before %s", token.text);
    return new_constant(value_parse(token.text));
}

static const Operator *next_operator(const Parser *parser)
{
    for (size_t i = 0; i < COUNT(operators); i++) {
        if (is_next(parser, operators[i].spelling))
            return &operators[i];
    }
    return NULL;
}

/* Reads as far as the operators bind at least as tightly as `precedence`. */
static const Formula *parse_from(Parser *parser, int precedence)
{
    const Formula *left = parse_operand(parser);
    const Operator *next;
    while ((next = next_operator(parser)) && next->precedence >= precedence) {
        advance(parser);
        left = new_node(next->operation, left, parse_from(parser, next->precedence + 1));
    }
    return left;
}

const Formula *formula_parse(const char *source, const Table *table)
{
    Parser parser = {.cursor = source, .table = table};
    advance(&parser);
    const Formula *formula = parse_from(&parser, LOOSEST);
    if (parser.token.kind != TOKEN_END)
        fail("expected an operator before %s", parser.token.text);
    return formula;
}
