/* planarian: finds the command, parses its options and prints the help. */
#include <getopt.h>
#include <locale.h>
#include <stdio.h>

#include "base/strv.h"
#include "cli/command.h"
#include "cli/commands.h"
#include "cli/render.h"

#define DECLARE(name) extern const Command command_##name;
COMMANDS(DECLARE)
#define ADDRESS(name) &command_##name,
static const Command *const commands[] = {COMMANDS(ADDRESS)};

static const Option common_options[] = {
    {"home", "DIR", "Use the private instance in DIR (also $PLANARIAN_HOME)"},
    {"json", NULL, "Print JSON"},
    {"help", NULL, "Show this help"},
    {"version", NULL, "Show the version"},
    {0},
};

enum {
    OPTIONS_MAX = 32,
    HELP_COLUMN = 24
};

static void print_options(const Option *option)
{
    for (; option && option->name; option++) {
        _cleanup_free_ char *form = xasprintf("--%s %s", option->name, option->value ?: "");

        printf("  %-*s %s\n", HELP_COLUMN, form, option->help);
    }
}

static bool starts_with_word(const Command *command, const char *word)
{
    const char *rest = startswith(command->name, word);

    return rest && (*rest == ' ' || *rest == '\0');
}

/* Lists the commands that start with the word, or all of them. */
static void print_commands(const char *word)
{
    static const char *const titles[GROUP_INTERNAL] = {
        "Getting started", "Looking", "Stepping in", "Changing the system", "Records and reports"};

    printf("usage: planarian COMMAND [OPTION...]\n");
    for (size_t group = 0; group < ELEMENTSOF(titles); group++) {
        if (!word)
            printf("\n%s%s%s\n", style(STYLE_STRONG), titles[group], style(STYLE_PLAIN));
        for (size_t i = 0; i < ELEMENTSOF(commands); i++)
            if (commands[i]->group == group && (!word || starts_with_word(commands[i], word)))
                printf("  %-*s %s\n", HELP_COLUMN, commands[i]->name, commands[i]->summary);
    }
    printf("\n%sOptions of every command%s\n", style(STYLE_STRONG), style(STYLE_PLAIN));
    print_options(common_options);
}

static void print_help(const Command *command)
{
    printf("usage: planarian %s [OPTION...] %s\n\n%s.\n\n", command->name, command->arguments ?: "",
           command->summary);
    if (command->details)
        printf("%s\n\n", command->details);
    print_options(command->options);
    print_options(common_options);
}

/* Takes options and arguments from argv[1] on. mode is getopt's: "+" stops at an argument. */
static bool parse_options(Invocation *invocation, int argc, char **argv, const char *mode)
{
    const Option *lists[] = {common_options,
                             invocation->command ? invocation->command->options : NULL};
    struct option table[OPTIONS_MAX + 1] = {0};
    int n = 0, index, found;

    for (size_t i = 0; i < ELEMENTSOF(lists); i++)
        for (const Option *option = lists[i]; option && option->name && n < OPTIONS_MAX; option++)
            table[n++] =
                (struct option){option->name, option->value ? required_argument : no_argument};

    argv[0] = program_invocation_short_name;
    optind = 0;
    while ((found = getopt_long(argc, argv, mode, table, &index)) >= 0) {
        if (found == '?')
            return false;
        VECTOR_PUSH(invocation->options,
                    (GivenOption){found == 'h' ? "help" : table[index].name, optarg ?: ""});
    }
    invocation->arguments = argv + optind;
    invocation->n_arguments = argc - optind;
    invocation->json = option_value(invocation, "json");
    return true;
}

static const Command *find_command(const char *name)
{
    for (size_t i = 0; i < ELEMENTSOF(commands); i++)
        if (streq(commands[i]->name, name))
            return commands[i];
    return NULL;
}

static ExitStatus no_such_command(const Invocation *invocation, char *const *words)
{
    for (size_t i = 0; i < ELEMENTSOF(commands); i++)
        if (starts_with_word(commands[i], words[0])) {
            bool asked = option_value(invocation, "help") || strv_contains(words, "--help") ||
                         strv_contains(words, "-h");

            if (asked || !invocation->json)
                print_commands(words[0]);
            return asked ? EXIT_OK
                         : command_fail(invocation, EXIT_USAGE,
                                        "\"%s\" needs one of its subcommands", words[0]);
        }
    return command_fail(invocation, EXIT_USAGE, "There is no command \"%s\"; see planarian --help",
                        words[0]);
}

static bool print_version_if_asked(const Invocation *invocation)
{
    bool asked = option_value(invocation, "version");

    if (asked)
        puts("planarian " PACKAGE_VERSION);
    return asked;
}

static ExitStatus dispatch(Invocation *invocation, int argc, char **argv)
{
    if (!parse_options(invocation, argc, argv, "+h"))
        return EXIT_USAGE;
    char **words = invocation->arguments;
    if (streq(words[0], "help")) {
        VECTOR_PUSH(invocation->options, (GivenOption){"help", ""});
        words++;
    }
    if (print_version_if_asked(invocation))
        return EXIT_OK;
    if (!words[0] || *words[0] == '-') {
        print_commands(NULL);
        return option_value(invocation, "help") ? EXIT_OK : EXIT_USAGE;
    }

    _cleanup_free_ char *two_words = xasprintf("%s %s", words[0], words[1] ?: "");
    const Command *command = invocation->command =
        find_command(two_words) ?: find_command(words[0]);
    if (!command)
        return no_such_command(invocation, words);

    words += streq(command->name, two_words);
    if (!parse_options(invocation, (int)strv_length(words), words, "h"))
        return EXIT_USAGE;
    if (print_version_if_asked(invocation))
        return EXIT_OK;
    if (option_value(invocation, "help")) {
        print_help(command);
        return EXIT_OK;
    }
    if (invocation->n_arguments < command->arguments_min ||
        invocation->n_arguments > command->arguments_max)
        return command_fail(invocation, EXIT_USAGE, "usage: planarian %s [OPTION...] %s",
                            command->name, command->arguments ?: "");

    /* A script's unset variable must not turn a trial into a change to the real machine. */
    if (streq(option_value(invocation, "home"), ""))
        return command_fail(invocation, EXIT_USAGE, "--home needs the name of a folder");

    places_init(&invocation->places, option_value(invocation, "home"));
    return command->run(invocation);
}

int main(int argc, char **argv)
{
    Invocation invocation = {0};

    setlocale(LC_CTYPE, "");
    ExitStatus status = dispatch(&invocation, argc, argv);
    places_done(&invocation.places);
    VECTOR_CLEAR(invocation.options);

    if (fflush(stdout) != 0 || ferror(stdout)) {
        perror("planarian: Cannot write the output");
        return EXIT_FAILED;
    }
    return status;
}
