// Takes the calls of `tracy.NAME(...)` out of a Lua script's text.
#ifndef WEFT_TRACY_LUA_TEXT_HPP
#define WEFT_TRACY_LUA_TEXT_HPP

#include <ctype.h>
#include <string.h>

namespace tracy {
namespace weft_lua {

// These four return what follows the thing that starts at `text`, or `text` if none does.
inline char *after_long_bracket(char *text) {
    size_t level = *text == '[' ? strspn(text + 1, "=") : 0;
    if (*text != '[' || text[level + 1] != '[')
        return text;
    for (text += level + 2; *text; text++)
        if (*text == ']' && strspn(text + 1, "=") == level && text[level + 1] == ']')
            return text + level + 2;
    return text;
}

inline char *after_string_or_comment(char *text) {
    if (text[0] == '-' && text[1] == '-') {
        char *end = after_long_bracket(text + 2);
        return end != text + 2 ? end : text + strcspn(text, "\n");
    }
    if (*text != '"' && *text != '\'')
        return after_long_bracket(text);
    char *end = text + 1;
    while (*end && *end != *text)
        end += *end == '\\' && end[1] ? 2 : 1;
    return *end ? end + 1 : end;
}

inline char *after_name(char *text) {
    while (isalnum(static_cast<unsigned char>(*text)) || *text == '_')
        text++;
    return text;
}

inline char *after_parentheses(char *text) {
    size_t depth = 0;
    for (char *at = text; *text == '(' && *at;) {
        if (*at == '(')
            depth++;
        else if (*at == ')' && !--depth)
            return at + 1;
        char *end = after_string_or_comment(at);
        at = end != at ? end : at + 1;
    }
    return text;
}

// Lines keep their numbers. A call that has a result leaves a 0.
inline void blank_call(char *call) {
    char *name = call + strlen("tracy."), *arguments = after_name(name);
    char *end = after_parentheses(arguments);
    bool has_result = strncmp(name, "SectionEnter(", strlen("SectionEnter(")) == 0;
    bool is_mark = has_result || strncmp(name, "Zone", strlen("Zone")) == 0 ||
                   strncmp(name, "Message(", strlen("Message(")) == 0 ||
                   strncmp(name, "SectionLeave(", strlen("SectionLeave(")) == 0;
    if (!is_mark || end == arguments)
        return;
    for (char *at = call; at < end; at++)
        *at = *at == '\n' ? '\n' : ' ';
    if (has_result)
        *call = '0';
}

inline void blank_calls(char *script) {
    for (char *at = script; *at;) {
        bool is_field = at > script && at[-1] == '.';
        if (!is_field && strncmp(at, "tracy.", strlen("tracy.")) == 0)
            blank_call(at);
        char *end = after_string_or_comment(at);
        end = end != at ? end : after_name(at);
        at = end != at ? end : at + 1;
    }
}

} // namespace weft_lua
} // namespace tracy

#endif
