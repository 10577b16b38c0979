#include "reports/why.h"

#include "analysis/path/replay.h"
#include "analysis/selection.h"
#include "analysis/waits/blocking_call.h"
#include "trace/labels.h"

enum { USUAL_CAUSES = 5, USUAL_COMMANDS = 10, USUAL_CHANGES = 3, NOTABLE_PERCENT = 2 };

static const char *const nouns[] = {"command", "zone", "frame", "span", "flow"};

struct answer {
    struct why_question *question;
    struct subjects *subjects;
    struct slices *slices;
    struct subject slowest;
    struct story story, typical;
    int64_t total_ns, count;
    struct outcomes outcomes; // of all subjects together
    double slowest_outcome_ns;
};

static int compare_starts(const void *first, const void *second) {
    return COMPARE(((const struct subject *)first)->start_ns,
                   ((const struct subject *)second)->start_ns);
}

static bool is_slowest(const struct answer *answer, const struct subject *subject) {
    return subject->start_ns == answer->slowest.start_ns &&
           subject->thread == answer->slowest.thread && subject->dur_ns == answer->slowest.dur_ns;
}

// In order of time, so that each slice is read about once.
static struct story tell(struct answer *answer, struct subject_list *subjects, bool keeps_path) {
    const struct subject_query *query = &answer->question->query;
    struct story story =
        story_begin(answer->slices, query->kind == SUBJECT_ZONE ? query->name : NULL);
    story.may_be_idle = query->kind == SUBJECT_COMMAND;
    ARRAY_SORT(subjects, compare_starts);
    ARRAY_EACH (subject, subjects) {
        story.keeps_steps = keeps_path && !story.steps.count && is_slowest(answer, subject);
        story_add_path(&story, subject);
    }
    story_finish(&story);
    return story;
}

static void propose(struct answer *answer, const char *name, int64_t dur_ns) {
    struct changes *changes = &answer->question->changes;
    for (size_t i = 0; name && i < changes->count; i++)
        if (strcmp(changes->all[i].name, name) == 0)
            return;
    if (name && changes->count < MOST_CHANGES &&
        dur_ns > answer->total_ns / 100 * 2 * NOTABLE_PERCENT)
        changes->all[changes->count++] = (struct change){name, answer->question->saving};
}

// Only what is on the path can shorten it.
static void propose_changes(struct answer *answer) {
    enum { MOST_OF_CAUSES = 5 };
    struct changes *changes = &answer->question->changes;
    changes->are_apart = true;
    ARRAY_EACH (cause, &answer->story.causes)
        if (changes->count < MOST_OF_CAUSES && cause->state != STATE_PREEMPTED &&
            cause->state != STATE_IDLE && cause->state != STATE_STALLED &&
            cause->state != STATE_UNKNOWN && !cause->is_program)
            propose(answer, cause->name, cause->dur_ns);
    ARRAY_EACH (node, &answer->story.nodes)
        if (node->is_lock || (node->is_wait && node->kind == WAIT_FOR_CHILD))
            propose(answer, node->is_lock ? node->name : node->who, node->dur_ns);
}

static void predict(struct answer *answer) {
    struct changes *changes = &answer->question->changes;
    ARRAY_EACH (subject, &answer->subjects->chosen) {
        struct outcomes outcomes = changes->count ? replay_subject(answer->slices, subject, changes)
                                                  : (struct outcomes){0};
        for (size_t k = 0; k < MOST_CHANGES; k++)
            answer->outcomes.ns[k] += outcomes.ns[k];
        if (is_slowest(answer, subject))
            answer->slowest_outcome_ns = outcomes.ns[0];
    }
}

static bool check_changes(const struct answer *answer, struct error *error) {
    const struct changes *changes = &answer->question->changes;
    for (size_t i = 0; !changes->are_apart && i < changes->count; i++)
        if (!(changes->applied >> i & 1) &&
            !change_names_something(&changes->all[i], answer->slices))
            return error_set(error,
                             "--faster: no function, zone, lock, program or file is named '%.200s'",
                             changes->all[i].name);
    return true;
}

static const char *text_of_title(struct report *report, const struct answer *answer) {
    const struct subject_query *query = &answer->question->query;
    const char *command = trace_info(report->trace, MERGED_KEY, 0)
                              ? trace_process(report->trace, 1)->command
                              : trace_info(report->trace, "command", 0);
    const char *name = query->kind != SUBJECT_COMMAND ? query->name
                       : report->filter.threads ? text_of_thread(report, answer->slowest.thread)
                       : command                ? command
                                                : "The command";
    return text_of(report, "%s%s took %s", query->kind == SUBJECT_FRAME ? "frame " : "",
                   text_cut_to(report, name, 60),
                   format_duration(answer->total_ns / answer->count).text);
}

static void put_heading(struct report *report, const struct answer *answer) {
    const struct subject_query *query = &answer->question->query;
    const struct subject *slowest = &answer->slowest;
    const char *all = text_of_count(report, answer->subjects->count, nouns[query->kind]);
    const char *remark = text_of(report, "at %s, on %s", format_duration(slowest->start_ns).text,
                                 text_of_thread(report, slowest->thread));
    size_t typical = answer->subjects->typical.count;
    if (typical)
        remark =
            text_of(report, "the mean of the slowest %s of %s; a typical one took %s",
                    format_count((uint64_t)answer->count).text, all,
                    format_duration(answer->typical.nodes.items->dur_ns / (int64_t)typical).text);
    else if (!query->has_time && answer->subjects->count > 1)
        remark = text_of(report, "the slowest of %s, %s", all, remark);
    document_heading(report->out, TONE_STRONG, text_of_title(report, answer),
                     query->kind == SUBJECT_COMMAND ? NULL : "%s", remark);
    const char *story = text_of_story(report, &answer->story, (size_t)answer->count);
    document_line(report->out, TONE_PLAIN, "%s", story);
    put_story_next_step(report, &answer->story);
    put_field(report, "start_ns", value_integer(slowest->start_ns));
    put_field(report, "dur_ns", value_integer(slowest->dur_ns));
    put_field(report, "thread", value_integer(slowest->thread));
    put_field(report, "story", value_text(story));
    put_field(report, "count", value_integer(answer->count));
    put_field(report, "total_ns", value_integer(answer->total_ns));
    put_field(report, "typical_dur_ns",
              typical ? value_integer(answer->typical.nodes.items->dur_ns / (int64_t)typical)
                      : value_null());
}

static struct value typical_part(const struct answer *answer, const struct cause *cause) {
    int64_t count = (int64_t)answer->subjects->typical.count;
    ARRAY_EACH (other, &answer->typical.causes)
        if (other->state == cause->state && other->name == cause->name)
            return value_integer(other->dur_ns / max_i64(count, 1));
    return count ? value_integer(0) : value_null();
}

static void put_causes(struct report *report, const struct answer *answer) {
    bool is_tail = answer->subjects->typical.count;
    const struct column columns[] = {
        {.key = "state"},
        {.key = "name"},
        {"dur_ns", is_tail ? NULL : "time", .style = STYLE_DURATION},
        {"mean_ns", is_tail ? "in these" : NULL, .style = STYLE_DURATION},
        {"share", "", .style = STYLE_SHARE},
        {"typical_ns", is_tail ? "typically" : NULL, .style = STYLE_DURATION},
        {NULL, "state", .style = STYLE_PLAIN},
        {NULL, "name", .widest = NAME_WIDTH},
        {"calls", "mostly in", STYLE_DETAIL, true, .widest = 100, .spare = 1},
    };
    size_t shown =
        rows_to_show(report, answer->story.causes.count, all_unless_text(report, USUAL_CAUSES));
    document_heading(report->out, TONE_STRONG, "Causes", NULL);
    BEGIN_TABLE(report, "causes", columns);
    for (const struct cause *cause = answer->story.causes.items;
         shown && cause < answer->story.causes.items + shown; cause++) {
        struct value state = value_text(path_state_names[cause->state]),
                     name = value_text(cause->name);
        struct blocking_call call = blocking_call_of(report->trace, cause->stack);
        if (document_is_text(report->out) && !report->top && cause->dur_ns < answer->total_ns / 200)
            break;
        PUT_ROW(report, state, name, value_integer(cause->dur_ns),
                value_integer(cause->dur_ns / answer->count),
                value_share(cause->dur_ns, answer->total_ns), typical_part(answer, cause), state,
                name,
                value_text(text_of_callers(report, call.caller ? call.name : NULL,
                                           call.caller ? call.caller : cause->stack)));
    }
    document_end_table(report->out);
}

// The longest, in order of time.
static void put_commands(struct report *report, const struct answer *answer) {
    static const struct column columns[] = {
        {"start_ns", "from", .style = STYLE_DURATION},
        {"dur_ns", "on the path", .style = STYLE_DURATION},
        {"share", "", .style = STYLE_SHARE},
        {.key = "process"},
        {"pid", "pid", .spare = 1},
        {.key = "command"},
        {NULL, "command", .widest = 100},
    };
    const struct story *story = &answer->story;
    ARRAY(int64_t) times = {0};
    ARRAY_EACH (part, &story->processes)
        ARRAY_PUSH(&times, part->dur_ns);
    ARRAY_SORT(&times, compare_i64_descending);
    size_t shown = rows_to_show(report, times.count, all_unless_text(report, USUAL_COMMANDS));
    bool is_wanted = !document_is_text(report->out) ||
                     (answer->question->query.kind == SUBJECT_COMMAND && times.count > 2);
    if (is_wanted)
        document_heading(report->out, TONE_STRONG, "The chain of commands", NULL);
    BEGIN_TABLE(report, "commands", columns);
    ARRAY_EACH (part, &story->processes) {
        const struct trace_process *process = trace_process(report->trace, part->process);
        if (is_wanted && times.items && part->dur_ns >= times.items[shown - 1])
            PUT_ROW(report, value_integer(part->first_ns), value_integer(part->dur_ns),
                    value_share(part->dur_ns, answer->total_ns), value_integer(part->process),
                    value_count(process->pid), value_text(process->command),
                    value_text(text_of_brief_command(report, process)));
    }
    document_end_table(report->out);
    if (is_wanted)
        put_rest(report, times.count, shown);
    ARRAY_FREE(&times);
}

static void put_prediction(struct report *report, const struct answer *answer) {
    const struct changes *changes = &answer->question->changes;
    int64_t mean_ns = (int64_t)answer->outcomes.ns[0] / answer->count;
    const char *list = "";
    for (size_t i = 0; i < changes->count; i++)
        list = text_of(report, "%s%s`%s` took %g%% less time", list, i ? " and " : "",
                       text_cut_to(report, changes->all[i].name, 80), 100 * changes->all[i].saving);
    put_field(report, "predicted_dur_ns", value_integer((int64_t)answer->slowest_outcome_ns));
    put_field(report, "predicted_total_ns", value_integer((int64_t)answer->outcomes.ns[0]));
    document_heading(report->out, TONE_STRONG, "What if", NULL);
    document_line(report->out, TONE_PLAIN, "If %s, it would take %s, which is %.0f%% less.", list,
                  format_duration(mean_ns).text,
                  100 - 100 * (answer->outcomes.ns[0] + 1) / (double)(answer->total_ns + 1));
}

static void put_best_changes(struct report *report, const struct answer *answer) {
    static const struct column columns[] = {
        {"predicted_dur_ns", "would take", .style = STYLE_DURATION},
        {"gain", "less", .style = STYLE_SHARE},
        {"name", "if this were faster", .widest = NAME_WIDTH},
        {.key = "saving"},
    };
    const struct changes *changes = &answer->question->changes;
    size_t order[MOST_CHANGES] = {0}, count = 0;
    for (size_t k = 0; k < changes->count; k++) {
        if (answer->outcomes.ns[k] > (double)answer->total_ns * (100 - NOTABLE_PERCENT) / 100)
            continue;
        size_t place = count++;
        for (; place && answer->outcomes.ns[order[place - 1]] > answer->outcomes.ns[k]; place--)
            order[place] = order[place - 1];
        order[place] = k;
    }
    if (count)
        document_heading(report->out, TONE_STRONG, "What would gain most",
                         "by taking %g%% less time", 100 * answer->question->saving);
    BEGIN_TABLE(report, "changes", columns);
    for (size_t i = 0; i < rows_to_show(report, count, all_unless_text(report, USUAL_CHANGES));
         i++) {
        int64_t total_ns = (int64_t)answer->outcomes.ns[order[i]];
        PUT_ROW(report, value_integer(total_ns / answer->count),
                value_share(answer->total_ns - total_ns, answer->total_ns),
                value_text(changes->all[order[i]].name), value_real(changes->all[order[i]].saving));
    }
    document_end_table(report->out);
}

// For the viewer the shortest steps are left out, and their time goes to the one before.
static void put_path(struct report *report, const struct answer *answer) {
    static const struct column columns[] = {{.key = "start_ns"},
                                            {.key = "dur_ns"},
                                            {.key = "process"},
                                            {.key = "thread"},
                                            {.key = "state"}};
    const struct story *story = &answer->story;
    size_t most = answer->question->most_steps;
    int64_t least_ns =
        most && story->steps.count > most ? answer->slowest.dur_ns / (int64_t)most : 0;
    BEGIN_TABLE(report, "path", columns);
    for (size_t i = story->steps.count; i--;) {
        struct path_step step = story->steps.items[i];
        while (i && step.dur_ns < least_ns)
            step.dur_ns += story->steps.items[--i].dur_ns;
        PUT_ROW(report, value_integer(step.start_ns), value_integer(step.dur_ns),
                value_integer(trace_thread(report->trace, step.thread)->process),
                value_integer(step.thread), value_text(path_state_names[step.state]));
    }
    document_end_table(report->out);
}

static void put_bound(struct report *report, const struct subject *slowest) {
    struct frame_bounds bounds = frame_bounds_load(report->trace);
    struct frame frame = {.process = trace_thread(report->trace, slowest->thread)->process,
                          .thread = slowest->thread,
                          .start_ns = slowest->start_ns,
                          .dur_ns = slowest->dur_ns};
    put_frame_bound(report, &bounds, &frame);
    if (frame_bounds_are_of_software(&bounds, frame.process))
        put_software_warning(report);
    frame_bounds_free(&bounds);
}

static void put_answer(struct report *report, const struct answer *answer) {
    document_begin_object(report->out, NULL);
    put_heading(report, answer);
    if (answer->question->query.kind == SUBJECT_FRAME && answer->count == 1)
        put_bound(report, &answer->slowest);
    document_heading(report->out, TONE_STRONG, "The critical path", NULL);
    put_story_tree(report, &answer->story, (size_t)answer->count);
    put_commands(report, answer);
    put_causes(report, answer);
    (answer->question->changes.are_apart ? put_best_changes : put_prediction)(report, answer);
    put_story_doubts(report, &answer->story);
    put_path(report, answer);
    put_shortfalls(report);
    document_end(report->out);
}

bool report_why(struct report *report, struct why_question *question, struct subjects *subjects,
                struct error *error) {
    struct answer answer = {.question = question,
                            .subjects = subjects,
                            .slices = slices_open(report->trace, false),
                            .slowest = subjects->chosen.items[0],
                            .count = (int64_t)subjects->chosen.count};
    answer.story = tell(&answer, &subjects->chosen, !document_is_text(report->out));
    answer.typical = tell(&answer, &subjects->typical, false);
    answer.total_ns = answer.story.nodes.items->dur_ns;
    if (!question->changes.count)
        propose_changes(&answer);
    predict(&answer);
    bool is_sound = check_changes(&answer, error);
    if (is_sound)
        put_answer(report, &answer);
    story_free(&answer.story);
    story_free(&answer.typical);
    changes_free(&question->changes);
    slices_close(answer.slices);
    release_texts(report);
    return is_sound;
}
