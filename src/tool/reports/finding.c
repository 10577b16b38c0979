#include "base/command.h"
#include "base/memory.h"
#include "reports/report.h"

#include <stdarg.h>

void offer_finding(struct report *report, struct finding finding, const char *format, ...) {
    if (finding.rank <= report->finding.rank)
        return;
    va_list arguments;
    va_start(arguments, format);
    finding.text = string_vformat(format, arguments);
    va_end(arguments);
    free(report->finding.text);
    report->finding = finding;
}

void put_finding(struct report *report) {
    struct finding finding = report->finding;
    report->finding = (struct finding){0};
    if (!finding.rank)
        return;
    char *name = finding.name ? command_of_arguments((char *[]){(char *)finding.name, NULL}) : NULL;
    document_heading(report->out, TONE_STRONG, "Finding", NULL);
    document_line(report->out, TONE_PLAIN, "%s", finding.text);
    document_line(report->out, TONE_PLAIN, "Next: weft %s %s%s%s%s%s", finding.command,
                  text_of_path(report), finding.option ? " " : "",
                  finding.option ? finding.option : "", name ? " " : "", name ? name : "");
    free(name);
    free(finding.text);
}
