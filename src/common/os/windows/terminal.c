// The console's part of host.h. A recorded program shares the console, so only a report changes it.
#include "os/host.h"

#include <stdio.h>
#include <stdlib.h>
#include <windows.h>

static bool measure(HANDLE console, struct host_terminal *terminal) {
    CONSOLE_SCREEN_BUFFER_INFO screen;
    if (!GetConsoleScreenBufferInfo(console, &screen))
        return false;
    *terminal =
        (struct host_terminal){(uint32_t)(screen.srWindow.Bottom - screen.srWindow.Top + 1),
                               (uint32_t)(screen.srWindow.Right - screen.srWindow.Left + 1)};
    return true;
}

static UINT users_code_page;
static DWORD users_mode;

static void restore_console(void) {
    fflush(stdout);
    SetConsoleOutputCP(users_code_page);
    SetConsoleMode(GetStdHandle(STD_OUTPUT_HANDLE), users_mode);
}

bool host_output_terminal(struct host_terminal *terminal) {
    HANDLE console = GetStdHandle(STD_OUTPUT_HANDLE);
    if (!users_code_page && GetConsoleMode(console, &users_mode)) {
        users_code_page = GetConsoleOutputCP();
        atexit(restore_console);
        SetConsoleOutputCP(CP_UTF8);
        SetConsoleMode(console, users_mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
        setvbuf(stdout, NULL, _IOFBF, 1 << 16); // or a character's bytes would be written apart
    }
    return measure(console, terminal);
}

// An editor or a shell turns line mode off, and counts on the whole screen.
bool host_free_terminal(struct host_terminal *terminal) {
    HANDLE console = GetStdHandle(STD_ERROR_HANDLE);
    DWORD output = 0, input = 0;
    if (!GetConsoleMode(console, &output) || !(output & ENABLE_VIRTUAL_TERMINAL_PROCESSING))
        return false;
    HANDLE keyboard = CreateFileW(L"CONIN$", GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_WRITE, NULL,
                                  OPEN_EXISTING, 0, NULL);
    GetConsoleMode(keyboard, &input);
    CloseHandle(keyboard);
    return input & ENABLE_LINE_INPUT && measure(console, terminal);
}

void host_write_error(const char *text, size_t length) {
    HANDLE console = GetStdHandle(STD_ERROR_HANDLE);
    DWORD mode, written;
    wchar_t *wide = GetConsoleMode(console, &mode) ? calloc(length + 1, sizeof *wide) : NULL;
    if (wide) {
        int units = MultiByteToWideChar(CP_UTF8, 0, text, (int)length, wide, (int)length);
        WriteConsoleW(console, wide, (DWORD)units, &written, NULL);
    } else {
        fwrite(text, 1, length, stderr);
        fflush(stderr);
    }
    free(wide);
}

uint32_t host_character_fold(uint32_t character) {
    if (character > 0xffff)
        return character;
    WCHAR unit = (WCHAR)character;
    LCMapStringW(LOCALE_INVARIANT, LCMAP_UPPERCASE, &unit, 1, &unit, 1);
    LCMapStringW(LOCALE_INVARIANT, LCMAP_LOWERCASE, &unit, 1, &unit, 1);
    return unit;
}

// Windows has no wcwidth(). These are Unicode's main blocks of marks and of wide characters.
size_t host_character_width(uint32_t character) {
    static const struct {
        uint32_t first, last, width;
    } ranges[] = {{0x0300, 0x036f, 0},   {0x1100, 0x115f, 2},   {0x200b, 0x200d, 0},
                  {0x2e80, 0xa4cf, 2},   {0xac00, 0xd7a3, 2},   {0xf900, 0xfaff, 2},
                  {0xfe00, 0xfe0f, 0},   {0xfe30, 0xfe6f, 2},   {0xff01, 0xff60, 2},
                  {0xffe0, 0xffe6, 2},   {0x1f300, 0x1f64f, 2}, {0x1f680, 0x1f6ff, 2},
                  {0x1f900, 0x1faff, 2}, {0x20000, 0x3fffd, 2}};
    for (size_t i = 0; i < ARRAYSIZE(ranges); i++)
        if (character >= ranges[i].first && character <= ranges[i].last)
            return ranges[i].width;
    return 1;
}
