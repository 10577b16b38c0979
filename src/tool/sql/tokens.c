#include "sql/tokens.h"

#include <ctype.h>
#include <sqlite3.h>

static const char *after(const char *text, const char *end) {
    const char *found = strstr(text, end);
    return found ? found + strlen(end) : text + strlen(text);
}

static const char *skip_blanks(const char *text) {
    for (;;) {
        text += strspn(text, " \t\n\f\r");
        if (strncmp(text, "--", 2) != 0 && strncmp(text, "/*", 2) != 0)
            return text;
        text = after(text + 2, *text == '-' ? "\n" : "*/");
    }
}

static bool is_of_word(char character) {
    unsigned char byte = (unsigned char)character;
    return byte >= 0x80 || isalnum(byte) || byte == '_' || byte == '$';
}

static struct token token_at(const char *text) {
    struct token token = {TOKEN_SIGN, text, 1};
    const char *end = text;
    if (!*text || *text == ';') {
        token.kind = TOKEN_END;
    } else if (strchr("'\"`[", *text)) {
        token.kind = *text == '\'' ? TOKEN_STRING : TOKEN_QUOTED;
        do
            end = after(end + 1, *text == '[' ? "]" : (char[]){*text, 0});
        while (*end == *text && *text != '[');
    } else if (isdigit((unsigned char)text[*text == '.'])) {
        token.kind = TOKEN_NUMBER;
        while (is_of_word(*end) || *end == '.' ||
               ((*end == '+' || *end == '-') && (end[-1] == 'e' || end[-1] == 'E')))
            end++;
    } else if (is_of_word(*text)) {
        token.kind = TOKEN_WORD;
        while (is_of_word(*end))
            end++;
    } else {
        end += token_is(&(struct token){TOKEN_SIGN, text, text[1] ? 2 : 1},
                        "<= >= <> != == << >> || ->")
                   ? 2
                   : 1;
    }
    token.length = (size_t)(end - text);
    return token;
}

struct tokens sql_tokenize(const char *sql) {
    struct tokens tokens = {0};
    do {
        struct token token = token_at(skip_blanks(sql));
        ARRAY_PUSH(&tokens.all, token);
        sql = token.text + token.length;
    } while (ARRAY_LAST(&tokens.all)->kind != TOKEN_END);
    return tokens;
}

bool token_is(const struct token *token, const char *choices) {
    for (size_t length; *choices; choices += length + (choices[length] == ' ')) {
        length = strcspn(choices, " ");
        if (length == token->length && sqlite3_strnicmp(choices, token->text, (int)length) == 0)
            return true;
    }
    return false;
}
