/* Pattern matching for the `like` operator. */
#include "formula.h"

/* The pattern stands behind a '['. Moves it past the ']'. */
static bool class_matches(const char **pattern, char c)
{
    const char *next = *pattern;
    bool negated = *next == '!', found = false;
    for (next += negated; *next != ']'; next++) {
        if (*next == '\0')
            fail("a '[' in the pattern is never closed");
        if (next[1] == '-' && next[2] != '\0' && next[2] != ']') {
            found |= next[0] <= c && c <= next[2];
            next += 2;
        } else {
            found |= *next == c;
        }
    }
    *pattern = next + 1;
    return found != negated;
}

/* Matches one character, and moves the pattern past its first item. */
static bool item_matches(const char **pattern, char c)
{
    char item = *(*pattern)++;
    if (item == '[')
        return class_matches(pattern, c);
    return item == '?' || item == c;
}

bool glob_matches(const char *pattern, const char *text)
{
    /* After a mismatch only the latest star needs to take another character. */
    const char *after_star = NULL, *taken = NULL;
    while (*text) {
        if (*pattern == '*') {
            after_star = ++pattern;
            taken = text;
        } else if (*pattern && item_matches(&pattern, *text)) {
            text++;
        } else if (after_star) {
            pattern = after_star;
            text = ++taken;
        } else {
            return false;
        }
    }
    while (*pattern == '*')
        pattern++;
    return *pattern == '\0';
}
