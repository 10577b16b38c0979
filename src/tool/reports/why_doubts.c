// What a story leaves open, and how to learn it.
#include "analysis/languages.h"
#include "analysis/sums.h"
#include "reports/why.h"

enum { NOTABLE_PERCENT = 2 };

void put_story_next_step(struct report *report, const struct story *story) {
    int64_t total_ns = story->nodes.items->dur_ns;
    int64_t idle_ns = 0;
    ARRAY_EACH (cause, &story->causes)
        add_capped(&idle_ns, cause->state == STATE_IDLE ? cause->dur_ns : 0);
    if (idle_ns > total_ns / 2) {
        document_line(report->out, TONE_PLAIN,
                      "It was not slow, but had nothing to do for %.0f%% of that time.",
                      100 * value_share(idle_ns, total_ns).real);
        document_line(report->out, TONE_PLAIN, "Next: weft %s %s%s",
                      trace_zone_count(report->trace) ? "why" : "report cpu", text_of_path(report),
                      trace_zone_count(report->trace) ? " --zone NAME" : "");
    } else if (story->unknown_ns[LACKS_WAITS] > total_ns / 2 ||
               story->unknown_ns[LACKS_SWITCHES] > total_ns / 2) {
        document_line(report->out, TONE_PLAIN, "Next: %s", text_of_recording_waits(report));
    }
}

static bool has_kernel_frames(const struct trace *trace) {
    for (uint32_t id = 1; id <= trace_last_id(trace, TRACE_MODULES); id++)
        if (strcmp(trace_module(trace, id)->path, "[kernel]") == 0)
            return true;
    return false;
}

static const char *advice_on(struct report *report, enum unknown_reason reason) {
    const struct trace *trace = report->trace;
    switch (reason) {
    case LACKS_WAITS:
        return text_of_advice_on_waits(report, "to follow those waits");
    case LACKS_SWITCHES:
        return text_of_advice_on_waits(report, "to tell running from waiting");
    case LACKS_RECORDS:
        return "Records were lost then: try a larger --buffer, without --on-full drop.";
    default:
        if (trace_has_go(trace))
            return "The path follows Go's threads, and not its goroutines, so it ends where those had nothing to run.";
        if (trace_info(trace, "attached", 0))
            return "No recorded thread ended those waits, as far as the kernel says. Start the "
                   "program under `weft record --waits` to see files and sockets.";
        return has_kernel_frames(trace)
                   ? "No recorded thread ended those waits. If another program did, start it in "
                     "the same command."
                   : "No recorded thread is known to have ended those waits. If they do not go "
                     "through libc, as OpenMP's and Go's do not, record as root.";
    }
}

void put_story_doubts(struct report *report, const struct story *story) {
    ARRAY(const char *) lines = {0};
    double percent = 100 / (double)max_i64(story->nodes.items->dur_ns, 1);
    if ((double)story->inferred_ns * percent >= 0.5)
        ARRAY_PUSH(&lines, text_of(report,
                                   "%.0f%% of the path is inferred from the program's calls and "
                                   "exits, and not from the kernel's wake-ups.",
                                   (double)story->inferred_ns * percent));
    for (enum unknown_reason reason = 0; reason < UNKNOWN_REASONS; reason++)
        if ((double)story->unknown_ns[reason] * percent >= NOTABLE_PERCENT)
            ARRAY_PUSH(&lines, text_of(report, "%.0f%% is unknown. %s",
                                       (double)story->unknown_ns[reason] * percent,
                                       advice_on(report, reason)));
    put_field(report, "inferred_ns", value_integer(story->inferred_ns));
    if (lines.count)
        document_heading(report->out, TONE_STRONG, "How sure", NULL);
    document_begin_list(report->out, "notes");
    ARRAY_EACH (line, &lines) {
        document_line(report->out, TONE_PLAIN, "%s", *line);
        put_field(report, NULL, value_text(*line));
    }
    document_end(report->out);
    ARRAY_FREE(&lines);
}
