// Makes one HTTP request of the server at that path, once it is there.
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>
#include <weft.h>

int main(int argc, char **argv) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    strncpy(address.sun_path, argv[argc - 1], sizeof address.sun_path - 1);
    int server = socket(AF_UNIX, SOCK_STREAM, 0);
    while (connect(server, (void *)&address, sizeof address) != 0)
        usleep(10000);
    usleep(100000);
    WEFT_ZONE("request");
    char text[999] = "GET / HTTP/1.0\r\n\r\n";
    return write(server, text, strlen(text)) < 0 || read(server, text, sizeof text) <= 0;
}
