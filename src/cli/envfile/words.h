/* Names, blanks and growing text: the small things that all formats share. */
#pragma once

#include "cli/shellword.h"
#include "util/text.h"

/** Start from `{.arena = arena}`. */
struct buffer {
    struct arena *arena;
    char *text;
    size_t length;
    size_t room;
};

void buffer_add(struct buffer *buffer, const char *text, size_t length);
void buffer_add_text(struct buffer *buffer, const char *text);
/** Never NULL. */
const char *buffer_text(const struct buffer *buffer);

/** Past blanks, also the no-break and zero-width ones of a web page, but not past a newline. */
const char *skip_blanks(const char *at);
const char *line_end(const char *at);
const char *next_line(const char *at);

/**
 * What follows the word @p word at @p at and the blanks after it; NULL if another word is there.
 */
const char *after_word(const char *at, const char *word);

/** Whether the @p length bytes at @p word are one of the blank-separated words of @p list. */
bool is_one_of(const char *word, size_t length, const char *list);

/** @p text as one word of printable ASCII, in quotes only if it needs them. */
const char *quote_for_shell(struct arena *arena, const char *text);

/** The length of the shell's kind of name at @p at. */
size_t name_length(const char *at);

/** Whether some runtime or container runtime reads @p name as a mask. */
bool name_is_mask(const char *name);

/** Whether it is a mask, looks like one, or is a setting that changes what a mask gives. */
bool name_is_decisive(const char *name);

/** Whether @p word could be the rest of a list of devices: `1`, `,2`, `GPU-1a`. */
bool continues_mask(const char *word);

/** The first decisive name before @p end that is not just read, as `$NAME` is; or NULL. */
const char *find_mask_name(const char *at, const char *end);

/** The same, for one that seems to be assigned to, in whatever language. */
const char *find_mask_setting(const char *at, const char *end);
