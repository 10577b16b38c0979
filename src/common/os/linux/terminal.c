// The terminal's part of host.h.
#include "os/host.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>
#include <wchar.h>
#include <wctype.h>

static bool measure(int descriptor, struct host_terminal *terminal) {
    struct winsize size = {0};
    bool is_known = ioctl(descriptor, TIOCGWINSZ, &size) == 0;
    *terminal = (struct host_terminal){size.ws_row, size.ws_col};
    return is_known;
}

bool host_output_terminal(struct host_terminal *terminal) {
    measure(STDOUT_FILENO, terminal);
    return isatty(STDOUT_FILENO);
}

// An editor or a shell turns line mode off, and counts on the whole screen.
bool host_free_terminal(struct host_terminal *terminal) {
    const char *kind = getenv("TERM");
    struct termios modes;
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    return !(kind && strcmp(kind, "dumb") == 0) && tcgetattr(STDERR_FILENO, &modes) == 0 &&
           modes.c_lflag & ICANON && (foreground == getpgrp() || foreground <= 0) &&
           measure(STDERR_FILENO, terminal);
}

void host_write_error(const char *text, size_t length) {
    fwrite(text, 1, length, stderr);
}

static locale_t utf8_locale;

static void load_utf8_locale(void) {
    utf8_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

// Returns the previous one.
static locale_t use_utf8_locale(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_utf8_locale);
    return uselocale(utf8_locale);
}

uint32_t host_character_fold(uint32_t character) {
    locale_t previous = use_utf8_locale();
    uint32_t folded = towlower(towupper(character));
    uselocale(previous);
    return folded;
}

size_t host_character_width(uint32_t character) {
    locale_t previous = use_utf8_locale();
    int width = wcwidth((wchar_t)character);
    uselocale(previous);
    return width < 0 ? 1 : (size_t)width;
}
