/* Cuts a formula into tokens. */
#include <ctype.h>
#include <string.h>

#include "formula.h"

static Token take(const char **cursor, TokenKind kind, size_t length)
{
    Token token = {kind, copy_text(*cursor, length)};
    *cursor += length;
    return token;
}

static Token read_name(const char **cursor)
{
    size_t length = 1;
    while (isalnum((unsigned char)(*cursor)[length]) || (*cursor)[length] == '_')
        length++;
    return take(cursor, TOKEN_NAME, length);
}

static Token read_string(const char **cursor)
{
    Buffer text = {0};
    const char *c = *cursor + 1;
    for (; *c != '"'; c++) {
        if (*c == '\\')
            c++;
        if (*c == '\0')
            fail("a string in the formula is never closed");
        buffer_add(&text, *c);
    }
    *cursor = c + 1;
    return (Token){TOKEN_STRING, buffer_take(&text)};
}

static Token read_symbol(const char **cursor)
{
    const char *c = *cursor;
    if (strchr("<>!", c[0]) && c[1] == '=')
        return take(cursor, TOKEN_SYMBOL, 2);
    if (!strchr("+-*/%&=<>(),", c[0]))
        fail("'%c' has no meaning in a formula", c[0]);
    return take(cursor, TOKEN_SYMBOL, 1);
}

Token next_token(const char **cursor)
{
    while (isspace((unsigned char)**cursor))
        ++*cursor;
    unsigned char first = (unsigned char)**cursor;
    if (first == '\0')
        return (Token){TOKEN_END, "the end"};
    if (isdigit(first))
        return take(cursor, TOKEN_NUMBER, strspn(*cursor, "0123456789."));
    if (isalpha(first) || first == '_')
        return read_name(cursor);
    if (first == '"')
        return read_string(cursor);
    return read_symbol(cursor);
}
