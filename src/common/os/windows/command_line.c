#include "os/windows/command_line.h"

#include <windows.h>

struct room {
    char *next, *end;
};

static void put(struct room *room, const wchar_t *character, int units) {
    if (room->next < room->end)
        room->next += WideCharToMultiByte(CP_UTF8, 0, character, units, room->next,
                                          (int)(room->end - room->next), NULL, NULL);
}

static bool is_blank(wchar_t character) {
    return character == L' ' || character == L'\t';
}

// Backslashes escape only ahead of a quote: there each pair is one, and an odd one takes the quote.
static const wchar_t *read_backslashes(const wchar_t *at, struct room *room) {
    size_t count = 0;
    while (at[count] == L'\\')
        count++;
    bool escapes = at[count] == L'"';
    for (size_t i = 0; i < (escapes ? count / 2 : count); i++)
        put(room, at, 1);
    if (escapes && count % 2)
        put(room, &at[count++], 1);
    return at + count;
}

// Returns where the next one starts. The program's name knows no escapes.
static const wchar_t *read_argument(const wchar_t *at, bool is_program, struct room *room) {
    for (bool is_quoted = false; *at && (is_quoted || !is_blank(*at));) {
        if (*at == L'\\' && !is_program) {
            at = read_backslashes(at, room);
        } else if (*at == L'"' && at[1] == L'"' && is_quoted && !is_program) {
            put(room, at, 1);
            at += 2;
        } else if (*at == L'"') {
            is_quoted = !is_quoted;
            at++;
        } else {
            int units = IS_SURROGATE_PAIR(at[0], at[1]) ? 2 : 1;
            put(room, at, units);
            at += units;
        }
    }
    put(room, L"", 1);
    while (is_blank(*at))
        at++;
    return at;
}

size_t command_line_split(const wchar_t *line, char *arguments, size_t size) {
    struct room room = {arguments, arguments + size};
    for (const wchar_t *at = read_argument(line, true, &room); *at;)
        at = read_argument(at, false, &room);
    return (size_t)(room.next - arguments);
}

const wchar_t *command_line_after(const wchar_t *line, size_t count) {
    for (size_t i = 0; i < count; i++)
        line = read_argument(line, i == 0, &(struct room){0});
    return line;
}
