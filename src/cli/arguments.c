/* Reading the options that were parsed. */
#include "cli/command.h"

const cli_given *cli_find(const cli_arguments *arguments, const cli_option *option) {
    for (size_t i = arguments->given.count; i-- > 0;) {
        if (arguments->given.items[i].option == option) {
            return &arguments->given.items[i];
        }
    }
    return NULL;
}

bool cli_has(const cli_arguments *arguments, const cli_option *option) {
    return cli_find(arguments, option) != NULL;
}

const char *cli_text(const cli_arguments *arguments, const cli_option *option) {
    const cli_given *given = cli_find(arguments, option);
    return given ? given->text : NULL;
}

double cli_number(const cli_arguments *arguments, const cli_option *option, double otherwise) {
    const cli_given *given = cli_find(arguments, option);
    return given ? given->number : otherwise;
}

uint32_t cli_count(const cli_arguments *arguments, const cli_option *option, uint32_t otherwise) {
    return (uint32_t)cli_number(arguments, option, otherwise);
}
