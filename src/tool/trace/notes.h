// Notes that weft reads back, so their words are part of the file format.
#pragma once

#define NOTE_UNREADABLE_MODULE                                                                     \
    "no symbols for %s: the build that ran was unreadable or already gone"
#define NOTE_MORE_UNREADABLE_MODULES "more modules than those could not be read"
