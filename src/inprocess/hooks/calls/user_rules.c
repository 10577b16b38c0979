#include "hooks/calls/user_rules.h"

#include "patterns/glob.h"

static bool names(const struct wire_call_rule *rule, const char *name) {
    return glob_matches(rule->name, name, strlen(name));
}

#define EACH_RULE(rule)                                                                            \
    for (const struct wire_call_rule *rule = calls.request.rules; /* NOLINT: it is declared */     \
         (rule) < calls.request.rules + calls.request.rule_count; (rule)++)

bool user_rules_name(const char *name) {
    EACH_RULE(rule) {
        if (!rule->excludes && names(rule, name))
            return true;
    }
    return false;
}

static uint8_t *match_of(const struct wire_call_rule *rule) {
    return &calls.services.shared->matched[rule - calls.request.rules];
}

static bool covers(const struct wire_call_rule *rule, struct call_ends ends) {
    return names(rule, ends.name) &&
           (glob_matches_module(rule->callee, ends.callee) ||
            (ends.forwarder && glob_matches_module(rule->callee, ends.forwarder))) &&
           (!ends.caller || glob_matches_module(rule->caller, ends.caller));
}

void user_rules_note_unhookable(struct call_ends ends) {
    EACH_RULE(rule) {
        if (covers(rule, ends) && (ends.caller || !*rule->caller))
            __atomic_compare_exchange_n(match_of(rule), &(uint8_t){WIRE_UNMATCHED},
                                        WIRE_MATCHED_UNHOOKABLE, false, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED);
    }
}

void user_rules_apply(struct verdict *verdict, struct call_ends ends) {
    bool is_excluded = false;
    EACH_RULE(rule) {
        if (!covers(rule, ends))
            continue;
        bool is_certain = ends.caller || !*rule->caller;
        if (is_certain && *match_of(rule) != WIRE_MATCHED)
            *match_of(rule) = WIRE_MATCHED;
        verdict->checks_caller |= !is_certain;
        verdict->is_recorded |= !rule->excludes;
        is_excluded |= rule->excludes && is_certain;
        if (*rule->signature)
            verdict->signature = rule->signature;
    }
    verdict->is_recorded &= !is_excluded;
}
