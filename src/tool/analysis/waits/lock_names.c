#include "analysis/waits/lock_names.h"

#include "base/array.h"
#include "patterns/glob.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

// A row's lock is that of the transaction which wrote it, so waiters queue for both.
static const struct {
    const char *functions, *kind;
} known[] = {
    // PostgreSQL
    {"XactLockTableWait MultiXactIdWait Do_MultiXactIdWait LockTuple", "row lock"},
    {"LockRelation LockRelationOid LockRelationId WaitForLockersMultiple", "table lock"},
    {"pg_advisory*lock*", "advisory lock"},
    {"LWLockAcquire LWLockAcquireOrWait LWLockWaitForVar", "lightweight lock"},
    // InnoDB and SQLite
    {"row_mysql_handle_errors*", "row lock"},
    {"sqlite3InvokeBusyHandler sqliteDefaultBusyCallback", "database lock"},
    // HotSpot
    {"ObjectMonitor::EnterI* ObjectMonitor::ReenterI* ObjectMonitor::enter*", "Java monitor"},
    // CPython and Ruby
    {"take_gil PyEval_RestoreThread PyEval_AcquireThread PyGILState_Ensure gvl_acquire*",
     "interpreter lock"},
};

const char *lock_kind_taken_by(const char *function) {
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (glob_list_matches(known[i].functions, function))
            return known[i].kind;
    return NULL;
}

static bool is_lock_word(const char *word, size_t length) {
    static const char *const words[] = {"lock",   "mutex",    "rwlock", "rdlock",
                                        "wrlock", "spinlock", "flock"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strlen(words[i]) == length && strncasecmp(word, words[i], length) == 0)
            return true;
    return false;
}

bool function_name_says_lock(const char *function) {
    // CPython builds its queues, events and joins of the same.
    if (glob_list_matches("*PyThread_acquire_lock* _PyMutex_LockTimed", function))
        return false;
    bool says_lock = false;
    int nesting = 0;
    for (const char *at = function; *at;) {
        const char *word = at++;
        nesting += (strchr("<(", *word) != NULL) - (strchr(">)", *word) != NULL);
        if (nesting || !isalpha((unsigned char)*word)) {
            says_lock &= nesting || *word != ':';
            continue;
        }
        while (islower((unsigned char)*at))
            at++;
        // "lock-free" has the word too.
        says_lock |= is_lock_word(word, (size_t)(at - word)) &&
                     strncasecmp(at + (*at == '_'), "free", strlen("free")) != 0;
    }
    return says_lock;
}
