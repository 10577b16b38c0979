// Does what each line of its input says, and answers with a line: "load DLL", "run", or "unload".
// The Nth run allocates 7000 + N bytes and spends CPU time, both called from the DLL.
#include "burn.h"

#include <stdio.h>
#include <stdlib.h>

static void *volatile kept;
static size_t size = 7000;

static void work(void) {
    kept = malloc(++size);
    burn_ms(60);
}

int main(void) {
    HMODULE plugin = NULL;
    for (char line[256]; fgets(line, sizeof line, stdin); fflush(stdout)) {
        wchar_t path[sizeof line];
        line[strcspn(line, "\n")] = '\0';
        if (strcmp(line, "run") == 0)
            ((void (*)(void (*)(void)))(void *)GetProcAddress(plugin, "run"))(work);
        else if (strcmp(line, "unload") == 0)
            FreeLibrary(plugin);
        else if (!MultiByteToWideChar(CP_UTF8, 0, line + strlen("load "), -1, path, sizeof line) ||
                 !(plugin = LoadLibraryW(path)))
            return 1;
        printf("%p\n", (void *)plugin);
    }
    return 0;
}
