#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "cli/frame.h"

static bool parse_number(const char *text, double *number, const char **rest) {
    char *end = NULL;
    *number = strtod(text, &end);
    *rest = end;
    return end != text && (isdigit((unsigned char)*text) || *text == '.') && isfinite(*number);
}

static bool parse_rate(const char *text, double *rate) {
    static const struct {
        const char *name;
        double factor;
    } suffixes[] = {{"", 1},      {"Hz", 1},  {"kHz", 1e3}, {"MHz", 1e6},
                    {"GHz", 1e9}, {"k", 1e3}, {"M", 1e6},   {"G", 1e9}};
    const char *rest = NULL;
    bool is_number = parse_number(text, rate, &rest);
    for (size_t i = 0; is_number && i < ETS_COUNT(suffixes); i++) {
        if (strcasecmp(rest + (*rest == ' '), suffixes[i].name) == 0) {
            *rate *= suffixes[i].factor;
            return *rate > 0;
        }
    }
    return false;
}

static bool is_index(double number) {
    return number == floor(number) && number < INT32_MAX;
}

static bool parse_range(cli_given *given) {
    const char *rest = NULL;
    if (!parse_number(given->text, &given->number, &rest)) {
        return false;
    }
    given->last = given->number;
    if (*rest == '-') {
        given->last = INT32_MAX - 1;
        rest++;
        if (*rest && !parse_number(rest, &given->last, &rest)) {
            return false;
        }
    }
    return !*rest && is_index(given->number) && is_index(given->last) && given->number <= given->last;
}

static int parse_choice(const cli_arguments *arguments, cli_given *given) {
    ets_texts choices = {0};
    for (const char *rest = given->option->value; *rest; rest += *rest == '|') {
        size_t length = strcspn(rest, "|");
        given->number = (double)choices.count;
        ETS_PUSH(arguments->arena, choices, ets_copy_text(arguments->arena, rest, length));
        if (strcmp(ETS_LAST(choices), given->text) == 0) {
            return CLI_DONE;
        }
        rest += length;
    }
    return cli_usage_error(arguments, "%s takes %s, not \"%s\"%s", given->option->name, given->option->value,
                           given->text, cli_suggest(arguments->arena, given->text, choices));
}

static int parse_value(const cli_arguments *arguments, cli_given *given) {
    const cli_option *option = given->option;
    const char *wanted = NULL;
    const char *rest = NULL;
    switch (option->kind) {
    case CLI_FLAG:
    case CLI_TEXT:
        break;
    case CLI_COUNT:
        if (!parse_number(given->text, &given->number, &rest) || *rest ||
            given->number != floor(given->number) || given->number < option->minimum ||
            given->number > INT32_MAX) {
            wanted = ets_format(arguments->arena, "a whole number from %u to %d", option->minimum, INT32_MAX);
        }
        break;
    case CLI_NUMBER:
        /* "--fail-over 5%" is a natural thing to type. */
        if (!parse_number(given->text, &given->number, &rest) ||
            (*rest && !(strcmp(rest, "%") == 0 && strcmp(option->value, "PERCENT") == 0))) {
            wanted = "a number that is not negative";
        }
        break;
    case CLI_RATE:
        wanted = parse_rate(given->text, &given->number) ? NULL : "a rate such as 400e6 or 400MHz";
        break;
    case CLI_RANGE:
        wanted = parse_range(given) ? NULL : "a number, or a range such as 10-19";
        break;
    case CLI_CHOICE:
        return parse_choice(arguments, given);
    }
    return wanted ? cli_usage_error(arguments, "%s takes %s, not \"%s\"", option->name, wanted, given->text)
                  : CLI_DONE;
}

static const cli_option *find_option(const cli_arguments *arguments, const char *name) {
    ets_texts names = {0};
    ETS_LIST(const cli_option *) abbreviated = {0};
    for (const cli_option *const *option = arguments->command->options; *option; option++) {
        if (strcmp((*option)->name, name) == 0 || ets_same_text((*option)->alias, name)) {
            return *option;
        }
        ETS_PUSH(arguments->arena, names, (*option)->name);
        if (arguments->command->takes_abbreviations && ets_starts_with((*option)->name, name)) {
            ETS_PUSH(arguments->arena, abbreviated, *option);
        }
    }
    if (abbreviated.count == 1) {
        return abbreviated.items[0];
    }
    cli_usage_error(arguments, "%s has no option %s%s", arguments->command->name, name,
                    cli_suggest(arguments->arena, name, names));
    return NULL;
}

/* Takes "--name", "--name=value" or "--name value" from `words[*next]` on. */
static int parse_option(cli_arguments *arguments, int count, char **words, int *next) {
    const char *word = words[(*next)++];
    size_t length = strcspn(word, "=");
    cli_given given = {
        .option = find_option(arguments, ets_copy_text(arguments->arena, word, length)),
        .text = word[length] ? word + length + 1 : NULL,
        .after_against = cli_has(arguments, &cli_against_option),
    };
    if (!given.option) {
        return CLI_BAD_INPUT;
    }
    if (given.option == &cli_against_option && given.text) {
        ETS_PUSH(arguments->arena, arguments->baseline_files, given.text);
    } else if (given.option->kind == CLI_FLAG && given.text) {
        return cli_usage_error(arguments, "%s takes no value", given.option->name);
    } else if (given.option->kind != CLI_FLAG && !given.text) {
        if (*next == count || ets_starts_with(words[*next], "--")) {
            return cli_usage_error(arguments, "%s needs a value: %s", given.option->name,
                                   given.option->value);
        }
        given.text = words[(*next)++];
    }
    int status = parse_value(arguments, &given);
    ETS_PUSH(arguments->arena, arguments->given, given);
    return status;
}

int cli_parse(cli_arguments *arguments, int count, char **words) {
    bool only_files = false;
    int status = CLI_DONE;
    for (int next = 0; next < count && status == CLI_DONE;) {
        const char *word = words[next];
        if (only_files || word[0] != '-' || !word[1]) {
            ets_texts *files =
                cli_has(arguments, &cli_against_option) ? &arguments->baseline_files : &arguments->files;
            ETS_PUSH(arguments->arena, *files, words[next++]);
        } else if (strcmp(word, "--") == 0) {
            only_files = true;
            next++;
        } else {
            status = parse_option(arguments, count, words, &next);
        }
    }
    return status;
}
