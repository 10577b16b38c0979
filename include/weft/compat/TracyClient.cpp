// For builds that compile Tracy's client from this file. Link libweft besides.
#include "tracy/Tracy.hpp"
