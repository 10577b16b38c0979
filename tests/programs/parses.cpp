// Has the standard library's templates do some work, which an exception often ends.
#include <iostream>
#include <map>
#include <regex>

int main() {
    std::map<std::string, int> outcomes;
    for (const char *pattern : {"(a|b)+c", "[[:alpha:]]{2,}", "(a", "[z-a]", "a{2,1}", "b*c$"})
        try {
            outcomes[pattern] = std::regex_search("ababc", std::regex(pattern));
        } catch (const std::regex_error &error) {
            outcomes[pattern] = -error.code();
        }
    for (const auto &[pattern, outcome] : outcomes)
        std::cout << pattern << ' ' << outcome << '\n';
}
