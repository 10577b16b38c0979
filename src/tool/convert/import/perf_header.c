#include "convert/import/perf_header.h"

#include "convert/import/decimal.h"

#include <string.h>

enum { MOST_WORDS = 24, NS_DIGITS = 9 };

static const char *end_of(struct word word) {
    return word.text + word.length;
}

static struct word word_at(const char *text) {
    text += strspn(text, " \t");
    return (struct word){text, strcspn(text, " \t")};
}

static bool ends_with(struct word word, char last) {
    return word.length && word.text[word.length - 1] == last;
}

static bool consists_of(struct word word, const char *characters) {
    return word.length && strspn(word.text, characters) >= word.length;
}

static bool parse_time(struct word word, int64_t *time_ns) {
    bool is_rounded = false;
    return ends_with(word, ':') && memchr(word.text, '.', word.length) &&
           decimal_parse(word.text, word.length - 1, NS_DIGITS, time_ns, &is_rounded);
}

// From the words before the time or the event. A command may have blanks and digits, so they are
// read from the right.
static bool parse_task(const struct word *words, size_t count, struct perf_header *header) {
    count -= count && *words[count - 1].text == '[' && ends_with(words[count - 1], ']');
    if (!count)
        return false;
    bool has_id = consists_of(words[count - 1], "0123456789/-");
    struct word ids = has_id ? words[--count] : (struct word){"0", 1};
    const char *slash = memchr(ids.text, '/', ids.length);
    header->pid = slash ? (struct word){ids.text, (size_t)(slash - ids.text)} : ids;
    header->tid = slash ? (struct word){slash + 1, (size_t)(end_of(ids) - slash - 1)} : ids;
    header->command =
        (struct word){words->text, count ? (size_t)(end_of(words[count - 1]) - words->text) : 0};
    return has_id || header->has_time;
}

static void parse_event(struct word word, struct perf_header *header) {
    struct word next = word_at(end_of(word));
    bool is_rounded = false;
    if (consists_of(word, "0123456789") && (ends_with(next, ':') || !next.length) &&
        decimal_parse(word.text, word.length, 0, &header->period, &is_rounded))
        word = next;
    header->event = (struct word){word.text, ends_with(word, ':') ? word.length - 1 : 0};
    header->rest = ends_with(word, ':') ? end_of(word) : word.text;
}

static bool ends_with_period(const struct word *words, size_t count) {
    return count > 2 && consists_of(words[count - 1], "0123456789") &&
           consists_of(words[count - 2], "0123456789/[]");
}

bool perf_header_parse(const char *line, struct perf_header *header) {
    struct word words[MOST_WORDS];
    *header = (struct perf_header){0};
    size_t count = 0;
    for (struct word word = word_at(line); word.length && count < MOST_WORDS;
         word = word_at(end_of(word))) {
        if (count && (header->has_time = parse_time(word, &header->time_ns))) {
            parse_event(word_at(end_of(word)), header);
            return parse_task(words, count, header);
        }
        words[count++] = word;
        if (ends_with(word, ':') && ends_with_period(words, count - 1))
            break; // at the event, which a frame may follow
    }
    if (count < 3 || !ends_with(words[--count], ':'))
        return false;
    count -= ends_with_period(words, count);
    parse_event(words[count], header);
    return parse_task(words, count, header);
}
