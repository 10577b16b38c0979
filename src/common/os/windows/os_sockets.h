// Addresses of the internet, and their texts.
#pragma once

#include <ws2tcpip.h>
