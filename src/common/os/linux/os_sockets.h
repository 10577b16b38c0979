// Addresses of the internet, and their texts.
#pragma once

#include <arpa/inet.h>
#include <netinet/in.h>
