/* Prints wrapped text, headings and findings. */
#include "cli/output.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/text.h"

void output_item(const char *label, int indent, const char *text)
{
    int column = (int)strlen(label);

    fputs(label, stdout);
    if (column > 0 && column >= indent) {
        putchar('\n');
        column = 0;
    }
    while (*text) {
        int blanks = (int)strspn(text, " ");
        int length = (int)strcspn(text + blanks, " \n");

        if (*text == '\n' || (column > indent && column + blanks + length > OUTPUT_WIDTH)) {
            putchar('\n');
            column = 0;
            text += *text == '\n' ? 1 : blanks;
            continue;
        }
        int padding = column < indent ? indent - column : 0;
        printf("%*s%.*s", padding, "", blanks + length, text);
        column += padding + blanks + length;
        text += blanks + length;
    }
    if (column > 0)
        putchar('\n');
}

void output_heading(const char *text)
{
    const char *no_colour = getenv("NO_COLOR");
    bool plain = (no_colour && *no_colour) || text_equal(getenv("TERM"), "dumb");

    if (!plain && isatty(STDOUT_FILENO))
        printf("\033[1m%s\033[0m\n", text);
    else
        puts(text);
}

void output_verdict(const struct finding *findings)
{
    struct arena arena = {0};

    putchar('\n');
    output_heading(findings ? "Findings" : "No findings.");
    for (const struct finding *finding = findings; finding; finding = finding->next) {
        const char *fix = fix_text(&arena, &finding->fix);

        printf("  %s%s\n", finding_name(finding->code),
               finding->refuses ? " (every device is refused)" : "");
        output_item("", 4, finding->message);
        if (*fix)
            printf("    Fix:  %s\n", fix);
    }
    if (findings)
        printf("\nFor more: visshim doctor --explain %s\n", finding_name(findings->code));
    arena_release(&arena);
}

void output_findings(const struct finding *findings)
{
    struct arena arena = {0};

    for (const struct finding *finding = findings; finding; finding = finding->next) {
        const char *fix = fix_text(&arena, &finding->fix);

        fprintf(stderr, "visshim: %s: %s\n", finding_name(finding->code), finding->message);
        if (*fix)
            fprintf(stderr, "  fix: %s\n", fix);
    }
    arena_release(&arena);
}
