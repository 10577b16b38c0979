#include "sql/percentiles.h"

#include "base/array.h"
#include "base/numbers.h"

#include <math.h>
#include <stdint.h>

// In SQLite's memory, so that its limit holds.
struct gathered {
    double *values, percent;
    size_t count, capacity;
    bool has_reals, has_counts; // then each value is followed by how often it came
};

static bool is_number(sqlite3_value *value) {
    return sqlite3_value_numeric_type(value) == SQLITE_INTEGER ||
           sqlite3_value_type(value) == SQLITE_FLOAT;
}

static void gather(sqlite3_context *context, int count, sqlite3_value **arguments) {
    struct gathered *all = sqlite3_aggregate_context(context, sizeof *all);
    double percent = count == 1                ? 50
                     : is_number(arguments[1]) ? sqlite3_value_double(arguments[1])
                                               : NAN;
    if (!all || sqlite3_value_type(arguments[0]) == SQLITE_NULL)
        return;
    const char *fault = !(percent >= 0 && percent <= 100)
                            ? "percentile() takes a percentage from 0 to 100"
                        : all->count && percent != all->percent
                            ? "percentile() takes the same percentage for each row"
                        : !is_number(arguments[0]) ? "median() and percentile() take numbers"
                                                   : NULL;
    if (fault) {
        sqlite3_result_error(context, fault, -1);
        return;
    }
    if (all->count + 2 > all->capacity) {
        double *larger =
            sqlite3_realloc64(all->values, (all->capacity * 3 / 2 + 16) * (uint64_t)sizeof *larger);
        if (!larger) {
            sqlite3_result_error_nomem(context);
            return;
        }
        all->values = larger;
        all->capacity = all->capacity * 3 / 2 + 16;
    }
    all->percent = percent;
    all->has_reals |= sqlite3_value_type(arguments[0]) == SQLITE_FLOAT;
    all->values[all->count++] = sqlite3_value_double(arguments[0]);
    if ((all->has_counts = count == 3))
        all->values[all->count++] = sqlite3_value_double(arguments[2]);
}

// Quickselect: afterwards no earlier value is larger than that at `rank`, and no later one smaller.
static void select_rank(double *values, int64_t count, int64_t rank) {
    uint64_t random = 1;
    for (int64_t first = 0, last = count - 1; first < last;) {
        random = random * UINT64_C(6364136223846793005) + 1;
        double pivot = values[first + (int64_t)((random >> 24) % (uint64_t)(last - first + 1))];
        int64_t left = first, right = last;
        while (left <= right) {
            while (values[left] < pivot)
                left++;
            while (values[right] > pivot)
                right--;
            if (left <= right) {
                double moved = values[left];
                values[left++] = values[right];
                values[right--] = moved;
            }
        }
        first = rank > right ? left : first;
        last = rank < left ? right : last;
    }
}

// The values on either side of a percentile, and how far it lies from the first.
struct neighbours {
    double value, next, fraction;
};

static struct neighbours neighbours_of_rows(struct gathered *all) {
    double place = all->percent * (double)(all->count - 1) / 100, next = INFINITY;
    size_t rank = (size_t)place;
    select_rank(all->values, (int64_t)all->count, (int64_t)rank);
    for (size_t i = rank + 1; i < all->count; i++)
        next = fmin(next, all->values[i]);
    return (struct neighbours){all->values[rank], next, place - (double)rank};
}

static int compare_values(const void *first, const void *second) {
    return COMPARE(*(const double *)first, *(const double *)second);
}

static struct neighbours neighbours_of_groups(struct gathered *all) {
    double(*pair)[2] = (double(*)[2])all->values, (*last)[2] = pair + all->count / 2 - 1;
    double rows = 0;
    qsort(pair, all->count / 2, sizeof *pair, compare_values);
    for (size_t i = 1; i < all->count; i += 2)
        rows += all->values[i];
    double place = all->percent * (rows - 1) / 100, rank = floor(place);
    for (rows = (*pair)[1]; rows <= rank && pair < last; rows += (*pair)[1])
        pair++;
    bool ends_here = rows == rank + 1 && pair < last;
    return (struct neighbours){(*pair)[0], pair[ends_here][0], place - rank};
}

// Between two values it interpolates, as DuckDB's quantile_cont and Spark's percentile do.
static void give_percentile(sqlite3_context *context) {
    struct gathered *all = sqlite3_aggregate_context(context, 0);
    if (!all || !all->count)
        return;
    struct neighbours around =
        all->has_counts ? neighbours_of_groups(all) : neighbours_of_rows(all);
    double value = around.value;
    value +=
        around.fraction > 0 && around.next > value ? (around.next - value) * around.fraction : 0;
    if (!all->has_reals && value == floor(value) && fabs(value) < 0x1p62)
        sqlite3_result_int64(context, (int64_t)value);
    else
        sqlite3_result_double(context, value);
    sqlite3_free(all->values);
}

bool sql_percentiles_create(sqlite3 *database) {
    static const char *const names[] = {"median", "percentile", PERCENTILE_OF_GROUPS};
    bool is_done = true;
    for (int i = 0; i < (int)COUNT_OF(names); i++)
        is_done &=
            sqlite3_create_function(database, names[i], i + 1, SQLITE_UTF8 | SQLITE_DETERMINISTIC,
                                    NULL, NULL, gather, give_percentile) == SQLITE_OK;
    return is_done;
}
