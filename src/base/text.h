/* Strings. Results live in the arena; NULL stands for "no value" where noted. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/vec.h"

#ifdef __MINGW32__
#define PRINTF_LIKE(text, first) __attribute__((format(gnu_printf, text, first)))
#else
#define PRINTF_LIKE(text, first) __attribute__((format(printf, text, first)))
#endif

char *text_copy(struct arena *arena, const char *text);
char *text_copy_or_null(struct arena *arena, const char *text);
char *text_slice(struct arena *arena, const char *text, size_t length);
char *text_format(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
char *text_vformat(struct arena *arena, const char *format, va_list arguments)
    PRINTF_LIKE(2, 0);
char *text_trim(struct arena *arena, const char *text);
char *text_lower(struct arena *arena, const char *text);
char *text_upper(struct arena *arena, const char *text);

/* Cuts a text of over `most` bytes after a whole word, and marks the cut. */
const char *text_brief(struct arena *arena, const char *text, size_t most);

/* False if either is NULL. */
bool text_equal(const char *a, const char *b);
bool text_equal_nocase(const char *a, const char *b);
bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);

/* What follows `prefix` in `text`, or NULL if it does not start so. */
const char *text_after(const char *text, const char *prefix);

/* Whether all of `text` fits a pattern with `*`, `?` and `[a-z]`. */
bool text_glob(const char *pattern, const char *text);

/* Parses all of `text` as a decimal number within the bounds. */
bool text_to_long(const char *text, long long least, long long most, long long *value);

/* FNV-1a, on which the names of stored files depend. */
uint64_t text_hash(const char *bytes, size_t size);

/* A string under construction. A zeroed one is empty. */
struct buffer {
    VEC_FIELDS(char);
};

void buffer_add(struct arena *arena, struct buffer *buffer, const char *bytes,
                size_t length);
void buffer_format(struct arena *arena, struct buffer *buffer, const char *format, ...)
    PRINTF_LIKE(3, 4);
const char *buffer_text(const struct buffer *buffer);
