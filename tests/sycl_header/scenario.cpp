// Runs one scenario of runtime/tests/present_table.txt, a step for each argument.
#include "accport.hpp"

#include <list>

bool threads_agree();
extern "C" int is_present_from_c(void *host, size_t size);

namespace {

char memory[8][8];
char *const bytes = &memory[0][0];
std::list<acc::data> constructs;

bool has(const std::string &text, const char *word)
{
    return text.find(word) != std::string::npos;
}

acc::mapping parse(const std::string &clause)
{
    static const std::map<std::string, acc::detail::clause> actions = {
        {"copy", acc::copy},       {"copyin", acc::copyin},       {"copyout", acc::copyout}, {"create", acc::create},
        {"present", acc::present}, {"no_create", acc::no_create}, {"delete", acc::delete_}};
    const auto action = actions.at(clause.substr(0, clause.find(' ')));
    int first, count, column, columns;
    const int read = std::sscanf(&clause[clause.rfind(' ')], "%d:%dx%d:%d", &first, &count, &column, &columns);
    acc::mapping mapping = read == 2 ? action("m", bytes, acc::section(first, count))
                                     : action("m", memory, acc::section(first, count), acc::section(column, columns));
    mapping.zeroes = has(clause, "zero");
    mapping.is_inferred = has(clause, "inferred");
    return mapping;
}

void direct(const std::string &verb, const std::string &text, acc::mappings clauses)
{
    if (verb == "open")
        constructs.emplace_back("test", clauses);
    else if (verb == "enter")
        acc::enter_data("test", clauses);
    else if (verb == "exit")
        (has(text, "finalize") ? acc::exit_data_finalize : acc::exit_data)("test", clauses, acc::synchronous);
    else
        (has(text, "if_present") ? acc::update_if_present : acc::update)("test", clauses, acc::synchronous);
}

bool inspect(const std::string &side, const std::string &text)
{
    int first, count, value = 0;
    std::sscanf(text.c_str(), "%d:%d %*s %d", &first, &count, &value);
    char *host = bytes + first;
    if (side == "absent")
        return std::none_of(host, host + count, [](char &byte) { return is_present_from_c(&byte, 1); });
    std::vector<char> wanted(count, value), found(host, host + count);
    if (has(text, "=") && side == "host")
        std::fill_n(host, count, value);
    else if (has(text, "="))
        acc_memcpy_to_device(acc_deviceptr(host), wanted.data(), count);
    else if (side == "device")
        acc_memcpy_from_device(found.data(), acc_deviceptr(host), count);
    return has(text, "=") || found == wanted;
}

/// False if an assertion does not hold.
bool run(const std::string &step)
{
    const std::string verb = step.substr(0, step.find(' ')), rest = step.substr(step.find(' ') + 1);
    if (verb == "threads")
        return threads_agree();
    if (verb == "host" || verb == "device" || verb == "absent")
        return inspect(verb, rest);
    if (verb == "close")
        constructs.pop_back();
    else if (const std::size_t comma = rest.find(", "); comma != std::string::npos)
        direct(verb, rest, {parse(rest.substr(0, comma)), parse(rest.substr(comma + 2))});
    else
        direct(verb, rest, {parse(rest)});
    return true;
}

} // namespace

int main(int count, char **steps)
{
    std::memset(memory, 1, sizeof memory);
    char **failed = std::find_if_not(steps + 1, steps + count, run);
    constructs.clear();
    if (failed == steps + count)
        return 0;
    std::fprintf(stderr, "`%s` does not hold\n", *failed);
    return 2;
}
