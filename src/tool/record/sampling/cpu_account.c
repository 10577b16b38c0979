#include "record/sampling/cpu_account.h"

#include "base/numbers.h"
#include "base/units.h"
#include "record/stacks/stacks.h"

// Older CPU time is not charged to a look, which would no longer tell where it went.
static int64_t most_owed_ns(const struct cpu_totals *totals) {
    enum { PERIODS = 8 };
    return PERIODS * totals->period_ns + totals->clock_step_ns;
}

void cpu_account_add_look(const struct cpu_totals *totals, struct cpu_account *account,
                          const struct trace_sample *look) {
    if ((int64_t)account->looks.count * totals->period_ns > most_owed_ns(totals))
        ARRAY_REMOVE_FIRST(&account->looks, 1);
    ARRAY_PUSH(&account->looks, *look);
}

void cpu_account_credit(struct cpu_totals *totals, struct cpu_account *account, int64_t cpu_ns) {
    account->owed_ns += cpu_ns;
    size_t looks = account->looks.count;
    size_t count = min_u64(looks, (account->owed_ns + totals->period_ns / 2) / totals->period_ns);
    for (size_t i = 0; i < count; i++) {
        struct trace_sample *row = &account->looks.items[(2 * i + 1) * looks / (2 * count)];
        row->weight_ns = account->owed_ns / (int64_t)(count - i);
        account->owed_ns -= row->weight_ns;
        totals->sampled_ns += row->weight_ns;
        if (totals->stacks)
            stacks_count_sample(totals->stacks, row->stack);
        trace_writer_add(totals->writer, TRACE_SAMPLES, row);
    }
    totals->samples += count;
    account->looks.count = 0;
    int64_t too_old_ns = max_i64(account->owed_ns - most_owed_ns(totals), 0);
    totals->unseen_ns += too_old_ns;
    account->owed_ns -= too_old_ns;
}

void cpu_account_close(struct cpu_totals *totals, struct cpu_account *account) {
    cpu_account_credit(
        totals, account,
        min_i64((int64_t)account->looks.count * totals->period_ns, totals->clock_step_ns / 2));
    totals->unseen_ns += account->owed_ns;
    ARRAY_FREE(&account->looks);
}

void cpu_totals_note_shortfalls(const struct cpu_totals *totals) {
    enum { NOTABLE_SHARE = 20 };
    int64_t total_ns = totals->sampled_ns + totals->kernel_ns + totals->unseen_ns;
    if (totals->unseen_ns > max_i64(most_owed_ns(totals), total_ns / NOTABLE_SHARE))
        trace_writer_note(totals->writer,
                          "%s of %s of CPU time has no samples, as threads ran only briefly or "
                          "between system calls",
                          format_duration(totals->unseen_ns).text, format_duration(total_ns).text);
    int64_t mean_ns = totals->samples ? totals->sampled_ns / (int64_t)totals->samples : 0;
    if (mean_ns > totals->period_ns * 3 / 2)
        trace_writer_note(totals->writer,
                          "threads could not be suspended as often as asked: a sample stands for "
                          "%s on average, not %s",
                          format_duration(mean_ns).text, format_duration(totals->period_ns).text);
}
