#include "sql/rewrite.h"

#include "base/memory.h"
#include "sql/percentiles.h"
#include "sql/tokens.h"

#include <math.h>
#include <sqlite3.h>

// Their results depend on their arguments alone. Any other call may be an aggregate.
#define PLAIN_CALLS                                                                                \
    "abs cast coalesce format glob has_text ifnull iif instr length like lower ltrim nullif "      \
    "printf regexp replace round rtrim shown_stack substr trim upper"
#define KEYWORDS                                                                                   \
    "and between by case distinct else having in is limit not or select then when where"
#define UNSUPPORTED                                                                                \
    "select join over window filter union intersect except between rowid oid _rowid_ ."
// An expression between one of each is whole, whatever the precedence of its operators.
#define OPENERS "select where and or ( , by when then else having"
#define CLOSERS "and or ) , as from group having order limit when then else end asc desc"

struct rewrite {
    struct grouping *grouping;
    const struct token *first, *where_end, *order;
    bool is_in_conjunction; // of WHERE, so that each of its terms must hold
    unsigned depth;         // of parentheses
    bool aggregates;
    sqlite3_str *out;
    const char *copied; // the statement is in `out` up to here
};

static int column_of(const struct table *table, const struct token *token) {
    for (size_t i = 0; i < table->column_count; i++)
        if (token->kind == TOKEN_WORD && token_is(token, table->columns[i].name))
            return (int)i;
    return -1;
}

static bool has_integers(const struct table *table, int column) {
    return column >= 0 && table->columns[column].type == VALUE_INTEGER &&
           !table->columns[column].has_any_type;
}

static bool is_closer(const struct token *token) {
    return token->kind == TOKEN_END || token_is(token, CLOSERS);
}

// Only a decimal that a double holds exactly.
static bool read_number(const struct token *token, double *number) {
    char *end = NULL;
    if (token->kind == TOKEN_NUMBER && !memchr(token->text, 'x', token->length) &&
        !memchr(token->text, 'X', token->length))
        *number = strtod(token->text, &end);
    return end == token->text + token->length && *number < 0x1p53;
}

// What is appended next stands for the tokens from `first` up to `end`, which it returns.
static const struct token *drop(struct rewrite *rewrite, const struct token *first,
                                const struct token *end) {
    sqlite3_str_append(rewrite->out, rewrite->copied, (int)(first->text - rewrite->copied));
    rewrite->copied = end[-1].text + end[-1].length;
    return end;
}

static unsigned number_of_key(struct grouping *grouping, struct group_key key) {
    ARRAY_EACH (known, &grouping->keys)
        if (known->column == key.column && known->kind == key.kind && known->least == key.least &&
            known->most == key.most && known->divisor == key.divisor)
            return (unsigned)(known - grouping->keys.items);
    ARRAY_PUSH(&grouping->keys, key);
    return (unsigned)grouping->keys.count - 1;
}

static unsigned number_of_measure(struct grouping *grouping, size_t column) {
    ARRAY_EACH (known, &grouping->measured)
        if (*known == column)
            return (unsigned)(known - grouping->measured.items);
    ARRAY_PUSH(&grouping->measured, column);
    return (unsigned)grouping->measured.count - 1;
}

// The functions below return the token at which to go on, or NULL if the form is not theirs.

static const struct token *take_aggregate(struct rewrite *rewrite, const struct token *name) {
    int column = column_of(rewrite->grouping->table, name + 2);
    bool counts_rows = token_is(name, "count") && token_is(name + 2, "*");
    if (!token_is(name, "count sum total avg min max") ||
        !(counts_rows || has_integers(rewrite->grouping->table, column)) ||
        !token_is(name + 3, ")"))
        return NULL;
    rewrite->aggregates = true;
    drop(rewrite, name, name + 4);
    sqlite3_str *out = rewrite->out;
    unsigned number = counts_rows ? 0 : number_of_measure(rewrite->grouping, (size_t)column);
    if (counts_rows)
        sqlite3_str_appendall(out, "coalesce(sum(" GROUP_ROWS "), 0)");
    else if (token_is(name, "count"))
        sqlite3_str_appendf(out, "coalesce(sum(" GROUP_MEASURE "), 0)", "count", number);
    else if (token_is(name, "avg"))
        sqlite3_str_appendf(out, "(total(" GROUP_MEASURE ") / sum(" GROUP_MEASURE "))", "sum",
                            number, "count", number);
    else
        sqlite3_str_appendf(out, "%.*s(" GROUP_MEASURE ")", (int)name->length, name->text,
                            token_is(name, "min")   ? "min"
                            : token_is(name, "max") ? "max"
                                                    : "sum",
                            number);
    return name + 4;
}

// Durations repeat enough for their column to be a key. Those of a time do not.
static const struct token *take_percentile(struct rewrite *rewrite, const struct token *name) {
    const struct table *table = rewrite->grouping->table;
    int column = column_of(table, name + 2);
    bool is_median = token_is(name, "median");
    if (!token_is(name, "median percentile") || !has_integers(table, column) ||
        table->columns[column].role ||
        !(is_median || (token_is(name + 3, ",") && name[4].kind == TOKEN_NUMBER)) ||
        !token_is(name + (is_median ? 3 : 5), ")"))
        return NULL;
    rewrite->aggregates = true;
    number_of_key(rewrite->grouping, (struct group_key){.column = (size_t)column});
    const struct token *end = drop(rewrite, name, name + (is_median ? 4 : 6));
    sqlite3_str_appendf(rewrite->out, "[" PERCENTILE_OF_GROUPS "]([%s], %.*s, " GROUP_ROWS ")",
                        table->columns[column].name, is_median ? 2 : (int)name[4].length,
                        is_median ? "50" : name[4].text);
    return end;
}

static const struct token *take_call(struct rewrite *rewrite, const struct token *name) {
    const struct token *next = take_aggregate(rewrite, name);
    if (next || (next = take_percentile(rewrite, name)))
        return next;
    // To these it is all the same how often a value comes.
    bool is_distinct = token_is(name, "count") && token_is(name + 2, "distinct");
    rewrite->aggregates |= is_distinct;
    return is_distinct || token_is(name, "min max " PLAIN_CALLS " " KEYWORDS) ? name + 1 : NULL;
}

static const struct token *read_comparison(const struct token *sign, struct group_key *key) {
    double low, high;
    if (!token_is(sign, "= == != <> < <= > >= between") || !read_number(sign + 1, &low))
        return NULL;
    bool is_between = token_is(sign, "between");
    high = low;
    if (is_between && !(token_is(sign + 2, "and") && read_number(sign + 3, &high)))
        return NULL;
    key->least = token_is(sign, "< <=") ? INT64_MIN
                 : token_is(sign, ">")  ? (int64_t)floor(low) + 1
                                        : (int64_t)ceil(low);
    key->most = token_is(sign, "> >=") ? INT64_MAX
                : token_is(sign, "<")  ? (int64_t)ceil(high) - 1
                                       : (int64_t)floor(high);
    return sign + (is_between ? 4 : 2);
}

static const struct token *take_comparison(struct rewrite *rewrite, const struct token *name,
                                           size_t column) {
    struct group_key key = {.column = column, .kind = KEY_IS_WITHIN};
    const struct token *end = read_comparison(name + 1, &key);
    if (!end || !is_closer(end))
        return NULL;
    bool is_negated = token_is(name + 1, "!= <>");
    drop(rewrite, name, end);
    if (rewrite->is_in_conjunction && !rewrite->depth && !is_negated) {
        ARRAY_PUSH(&rewrite->grouping->conditions, key);
        sqlite3_str_appendall(rewrite->out, "1 ");
    } else {
        sqlite3_str_appendf(rewrite->out, "(%s" GROUP_KEY ")", is_negated ? "NOT " : "+",
                            number_of_key(rewrite->grouping, key));
    }
    return end;
}

static const struct token *take_quotient(struct rewrite *rewrite, const struct token *name,
                                         size_t column) {
    double divisor;
    if (!token_is(name + 1, "/") || !read_number(name + 2, &divisor) || divisor < 1 ||
        strspn(name[2].text, "0123456789") != name[2].length ||
        !(is_closer(name + 3) || token_is(name + 3, "* / % + -")))
        return NULL;
    struct group_key key = {.column = column, .kind = KEY_QUOTIENT, .divisor = (int64_t)divisor};
    drop(rewrite, name, name + 3);
    sqlite3_str_appendf(rewrite->out, "(+" GROUP_KEY ")", number_of_key(rewrite->grouping, key));
    return name + 3;
}

// A whole term of ORDER BY is a result's name before it is a column's.
static bool is_alias(const struct rewrite *rewrite, const struct token *name) {
    if (token_is(name - 1, "as"))
        return true;
    if (!rewrite->order || rewrite->depth || !token_is(name - 1, "by ,") ||
        !(name[1].kind == TOKEN_END || token_is(name + 1, ", asc desc limit")))
        return false;
    for (const struct token *token = rewrite->first; token < rewrite->order; token++)
        if (token_is(token, "as") && token_is(token + 2, ", from") &&
            token[1].length == name->length &&
            sqlite3_strnicmp(token[1].text, name->text, (int)name->length) == 0)
            return true;
    return false;
}

static const struct token *take_column(struct rewrite *rewrite, const struct token *name,
                                       size_t column) {
    const struct table *table = rewrite->grouping->table;
    const struct token *next = is_alias(rewrite, name) ? name + 1 : NULL;
    if (!next && has_integers(table, (int)column) && token_is(name - 1, OPENERS) &&
        !(next = take_comparison(rewrite, name, column)))
        next = take_quotient(rewrite, name, column);
    if (next)
        return next;
    // Those would have a group for each row, and may let SQLite skip most of the table.
    enum column_role role = table->columns[column].role;
    if (role == ROLE_TIME || role == ROLE_END || role == ROLE_ID ||
        table->columns[column].has_any_type)
        return NULL;
    number_of_key(rewrite->grouping, (struct group_key){.column = column});
    return name + 1;
}

static void enter_where(struct rewrite *rewrite, const struct token *token) {
    rewrite->is_in_conjunction = true;
    for (unsigned depth = 0;
         token->kind != TOKEN_END && (depth || !token_is(token, "group having order limit"));
         token++) {
        depth += token_is(token, "(");
        depth -= token_is(token, ")");
        rewrite->is_in_conjunction &= depth || !token_is(token, "or case");
    }
    rewrite->where_end = token;
}

static const struct token *take(struct rewrite *rewrite, const struct token *token) {
    rewrite->is_in_conjunction &= token != rewrite->where_end;
    if (token_is(token, UNSUPPORTED) ||
        (token->kind == TOKEN_QUOTED && !token_is(token - 1, "as")) ||
        (token_is(token, "*") && token_is(token - 1, "select distinct all ,")))
        return NULL;
    if (token_is(token, "where"))
        enter_where(rewrite, token);
    if (token_is(token, "order"))
        rewrite->order = token;
    rewrite->aggregates |= token_is(token, "group");
    rewrite->depth += token_is(token, "(");
    rewrite->depth -= token_is(token, ")");
    if (token->kind == TOKEN_WORD && token_is(token + 1, "("))
        return take_call(rewrite, token);
    int column = column_of(rewrite->grouping->table, token);
    return column < 0 ? token + 1 : take_column(rewrite, token, (size_t)column);
}

// NULL unless the statement reads just one, under its own name.
static const struct table *table_of(const struct tokens *tokens) {
    const struct table *table = NULL;
    ARRAY_EACH (token, &tokens->all) {
        if (!token_is(token, "from"))
            continue;
        if (table || token[1].kind != TOKEN_WORD ||
            !(token[2].kind == TOKEN_END || token_is(token + 2, "where group order limit")))
            return NULL;
        char *name = string_format("%.*s", (int)token[1].length, token[1].text);
        table = table_named(name);
        free(name);
    }
    return table;
}

char *sql_rewrite_for_groups(const char *sql, struct grouping *grouping) {
    struct tokens tokens = sql_tokenize(sql);
    const struct token *token = tokens.all.items;
    struct rewrite rewrite = {grouping, token, .out = sqlite3_str_new(NULL), .copied = sql};
    grouping->table = token_is(token, "select") ? table_of(&tokens) : NULL;
    token = grouping->table ? token + 1 : NULL;
    while (token && token->kind != TOKEN_END && grouping->keys.count < MOST_GROUP_KEYS &&
           grouping->measured.count < MOST_GROUP_MEASURES)
        token = take(&rewrite, token);
    bool is_rewritten = token && token->kind == TOKEN_END && rewrite.aggregates;
    ARRAY_FREE(&tokens.all);
    sqlite3_str_appendall(rewrite.out, rewrite.copied);
    char *rewritten = sqlite3_str_finish(rewrite.out);
    if (!is_rewritten)
        sqlite3_free(rewritten);
    return is_rewritten ? rewritten : NULL;
}
