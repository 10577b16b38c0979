#include "sql/plan.h"

#include "base/numbers.h"

// Costs are in rows read. They need only put the loops of a join in a good order: the large table
// outside, and never a range that is open at one end inside.
enum {
    SMALL_TABLE_ROWS = 100000, // an index of so few is built in no time
    INDEX_LOOKUP_COST = 20,
    LARGE_RANGE_COST = 2000, // between a seek in the file and a lookup in an index
    ROWS_IN_CLOSED_RANGE = 20,
    ROWS_PER_BLOCK = 1 << 15,
    DISTINCT_VALUES = 20, // of a column that we know nothing about
};

enum { HAS_LOWER = 1, HAS_UPPER = 2, IS_CLOSED = HAS_LOWER | HAS_UPPER, HAS_EQUAL = 4 };

uint64_t sql_rows_per_seek(const struct table *table, uint64_t table_rows) {
    return table->scanner->reads_from_start ? table_rows : min_u64(table_rows, ROWS_PER_BLOCK);
}

static unsigned limits_of_comparison(unsigned comparison) {
    switch (comparison) {
    case SQLITE_INDEX_CONSTRAINT_EQ:
        return IS_CLOSED | HAS_EQUAL;
    case SQLITE_INDEX_CONSTRAINT_GT:
    case SQLITE_INDEX_CONSTRAINT_GE:
        return HAS_LOWER;
    case SQLITE_INDEX_CONSTRAINT_LT:
    case SQLITE_INDEX_CONSTRAINT_LE:
        return HAS_UPPER;
    default:
        return 0;
    }
}

static unsigned limits_of_column(const struct sql_plan *plan, size_t column) {
    unsigned limits = 0;
    for (size_t i = 0; i < plan->condition_count; i++)
        if (plan->conditions[i].column == column)
            limits |= limits_of_comparison(plan->conditions[i].comparison);
    return limits;
}

static unsigned limits_of_role(const struct sql_plan *plan, const struct table *table,
                               enum column_role role) {
    for (size_t i = 0; i < table->column_count; i++)
        if (table->columns[i].role == role)
            return limits_of_column(plan, i);
    return 0;
}

// "What was going on at this time": the file's blocks answer that, and no sorted index does.
static bool is_overlap(const struct sql_plan *plan, const struct table *table) {
    return limits_of_role(plan, table, ROLE_TIME) == HAS_UPPER &&
           limits_of_role(plan, table, ROLE_END) == HAS_LOWER;
}

static bool is_lookup_by_id(const struct sql_plan *plan, const struct table *table) {
    return limits_of_role(plan, table, ROLE_ID) & HAS_EQUAL;
}

bool sql_plan_gains_from_index(const struct sql_plan *plan, const struct table *table) {
    return plan->condition_count && !is_lookup_by_id(plan, table) && !is_overlap(plan, table);
}

int sql_plan_range_column(const struct sql_plan *plan, const struct table *table) {
    int best = -1, best_score = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        unsigned limits = limits_of_column(plan, i);
        int score = (limits == IS_CLOSED ? 3 : 1) + (table->columns[i].role == ROLE_TIME);
        if (limits && !(limits & HAS_EQUAL) && score > best_score) {
            best = (int)i;
            best_score = score;
        }
    }
    return best;
}

static double rows_after_limits(double rows, unsigned limits, const struct table *table,
                                enum column_role role, struct trace *trace) {
    if (!(limits & HAS_EQUAL))
        return limits == IS_CLOSED && rows > ROWS_IN_CLOSED_RANGE ? ROWS_IN_CLOSED_RANGE
               : limits                                           ? rows / 2
                                                                  : rows;
    if (role == ROLE_TIME || role == ROLE_END)
        return 1;
    if (role != ROLE_ID && role != ROLE_THREAD)
        return rows / DISTINCT_VALUES;
    enum trace_table ids = role == ROLE_ID ? table->stored_in : TRACE_THREADS;
    return rows / (double)max_u64(1, trace_last_id(trace, ids));
}

static double cost_of_start(const struct sql_plan *plan, const struct table *table,
                            uint64_t table_rows) {
    if (is_lookup_by_id(plan, table))
        return 0;
    if (is_overlap(plan, table))
        return (double)sql_rows_per_seek(table, table_rows);
    if (table_rows <= SMALL_TABLE_ROWS)
        return INDEX_LOOKUP_COST;
    bool is_closed = (limits_of_role(plan, table, ROLE_TIME) & IS_CLOSED) == IS_CLOSED;
    return is_closed ? LARGE_RANGE_COST : (double)sql_rows_per_seek(table, table_rows);
}

static void estimate(const struct sql_plan *plan, const struct table *table, struct trace *trace,
                     uint64_t table_rows, sqlite3_index_info *request) {
    double matched = (double)table_rows, read = matched;
    bool is_indexed = table_rows <= SMALL_TABLE_ROWS && sql_plan_gains_from_index(plan, table);
    for (size_t i = 0; i < table->column_count; i++) {
        enum column_role role = table->columns[i].role;
        unsigned limits = limits_of_column(plan, i);
        matched = rows_after_limits(matched, limits, table, role, trace);
        if (role != ROLE_NONE || is_indexed)
            read = rows_after_limits(read, limits, table, role, trace);
    }
    if (is_overlap(plan, table))
        matched = read = ROWS_IN_CLOSED_RANGE;
    request->estimatedRows = (sqlite3_int64)matched + 1;
    request->estimatedCost = cost_of_start(plan, table, table_rows) + read + 1;
}

// SQLite turns an OR into an IN, and then no longer tells of a COLLATE in one of its terms. And
// unless the file can seek by the column, one scan is far quicker than a lookup for each value.
static bool is_usable(const struct table *table, sqlite3_index_info *request, int index) {
    const struct sqlite3_index_constraint *constraint = &request->aConstraint[index];
    return constraint->usable && constraint->iColumn >= 0 && limits_of_comparison(constraint->op) &&
           sqlite3_stricmp(sqlite3_vtab_collation(request, index), "BINARY") == 0 &&
           !((table->columns[constraint->iColumn].type == VALUE_TEXT ||
              table->columns[constraint->iColumn].role == ROLE_NONE) &&
             sqlite3_vtab_in(request, index, -1));
}

struct sql_plan sql_plan_choose(const struct table *table, struct trace *trace, uint64_t table_rows,
                                sqlite3_index_info *request) {
    struct sql_plan plan = {.used_columns = request->colUsed};
    for (int i = 0; i < request->nConstraint && plan.condition_count < PLAN_MAX_CONDITIONS; i++) {
        if (!is_usable(table, request, i))
            continue;
        const struct sqlite3_index_constraint *constraint = &request->aConstraint[i];
        plan.conditions[plan.condition_count++] =
            (struct sql_condition){(uint8_t)constraint->iColumn, constraint->op};
        plan.used_columns |= UINT64_C(1) << constraint->iColumn;
        request->aConstraintUsage[i].argvIndex = (int)plan.condition_count;
    }
    estimate(&plan, table, trace, table_rows, request);
    return plan;
}

// Integers on either side of a number. Text, and numbers too large to be exact, limit nothing.
static void enclose(sqlite3_value *argument, int64_t *below, int64_t *above) {
    int type = sqlite3_value_type(argument);
    double real = type == SQLITE_FLOAT ? sqlite3_value_double(argument) : 0;
    if (type == SQLITE_INTEGER) {
        *below = *above = sqlite3_value_int64(argument);
    } else if (type == SQLITE_FLOAT && real > -0x1p62 && real < 0x1p62) {
        *below = (int64_t)real - (real < (double)(int64_t)real);
        *above = (int64_t)real + (real > (double)(int64_t)real);
    }
}

bool sql_plan_bounds(const struct sql_plan *plan, const struct table *table,
                     sqlite3_value **arguments, struct table_bounds *bounds) {
    *bounds = table_bounds_of_all();
    bounds->used_columns = plan->used_columns;
    for (size_t i = 0; i < plan->condition_count; i++) {
        if (sqlite3_value_type(arguments[i]) == SQLITE_NULL)
            return false;
        enum column_role role = table->columns[plan->conditions[i].column].role;
        unsigned limits = role ? limits_of_comparison(plan->conditions[i].comparison) : 0;
        int64_t below = INT64_MIN, above = INT64_MAX;
        enclose(arguments[i], &below, &above);
        if (!table_bounds_narrow(bounds, role, limits & HAS_LOWER ? below : INT64_MIN,
                                 limits & HAS_UPPER ? above : INT64_MAX))
            return false;
    }
    return true;
}
