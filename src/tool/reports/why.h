// weft why: the critical path of a stretch of time, told as a story.
#pragma once

#include "analysis/path/changes.h"
#include "analysis/path/story.h"
#include "reports/report.h"

struct why_question {
    struct subject_query query;
    struct changes changes; // none asks for those that would gain most
    double saving;          // of each of those
    size_t most_steps;      // of the path, or 0 for all
};

// False, with nothing written, if a change names nothing. There must be a subject.
bool report_why(struct report *report, struct why_question *question, struct subjects *subjects,
                struct error *error);

// One sentence on the largest branch. It lasts until the next row is put.
const char *text_of_story(struct report *report, const struct story *story, size_t subjects);
// The branches that matter, as a table. Both give the mean of the subjects.
void put_story_tree(struct report *report, const struct story *story, size_t subjects);
// Where the path explains little, the one command that would tell more.
void put_story_next_step(struct report *report, const struct story *story);
void put_story_doubts(struct report *report, const struct story *story);
