// Splits a statement that SQLite has accepted into its tokens, of which SQLite tells nothing.
#pragma once

#include "base/array.h"

#include <stdbool.h>

struct token {
    enum { TOKEN_END, TOKEN_WORD, TOKEN_NUMBER, TOKEN_STRING, TOKEN_QUOTED, TOKEN_SIGN } kind;
    const char *text; // in the statement
    size_t length;
};

struct tokens {
    ARRAY(struct token) all; // the last is TOKEN_END, which a semicolon is too
};

struct tokens sql_tokenize(const char *sql);
// Whether it is one of those words or signs, in any case. Blanks separate them.
bool token_is(const struct token *token, const char *choices);
