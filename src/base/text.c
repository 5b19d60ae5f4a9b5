#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

char *text_slice(struct arena *arena, const char *text, size_t length)
{
    return memcpy(arena_alloc(arena, length + 1, 1), text, length);
}

char *text_copy(struct arena *arena, const char *text)
{
    return text_slice(arena, text, strlen(text));
}

char *text_copy_or_null(struct arena *arena, const char *text)
{
    return text ? text_copy(arena, text) : NULL;
}

char *text_vformat(struct arena *arena, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    const int length = vsnprintf(NULL, 0, format, again);
    va_end(again);

    const size_t size = length > 0 ? (size_t)length + 1 : 1;
    char *text = arena_alloc(arena, size, 1);
    (void)vsnprintf(text, size, format, arguments);
    return text;
}

char *text_format(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = text_vformat(arena, format, arguments);
    va_end(arguments);
    return text;
}

char *text_trim(struct arena *arena, const char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    size_t length = strlen(text);
    while (length && isspace((unsigned char)text[length - 1]))
        length--;
    return text_slice(arena, text, length);
}

const char *text_brief(struct arena *arena, const char *text, size_t most)
{
    if (strlen(text) <= most)
        return text;
    size_t length = most;
    while (length && text[length] != ' ')
        length--;
    return length ? text_format(arena, "%.*s ...", (int)length, text) : text;
}

char *text_lower(struct arena *arena, const char *text)
{
    char *lower = text_copy(arena, text);
    for (char *c = lower; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    return lower;
}

char *text_upper(struct arena *arena, const char *text)
{
    char *upper = text_copy(arena, text);
    for (char *c = upper; *c; c++)
        *c = (char)toupper((unsigned char)*c);
    return upper;
}

bool text_equal(const char *a, const char *b)
{
    return a && b && strcmp(a, b) == 0;
}

bool text_equal_nocase(const char *a, const char *b)
{
    return a && b && strcasecmp(a, b) == 0;
}

const char *text_after(const char *text, const char *prefix)
{
    if (!text || !prefix)
        return NULL;
    const size_t length = strlen(prefix);
    return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

bool text_starts_with(const char *text, const char *prefix)
{
    return text_after(text, prefix) != NULL;
}

bool text_ends_with(const char *text, const char *suffix)
{
    if (!text || !suffix)
        return false;
    const size_t length = strlen(text);
    const size_t tail = strlen(suffix);
    return length >= tail && strcmp(text + length - tail, suffix) == 0;
}

/* The rest of the pattern if its first element takes `c`, else NULL. */
static const char *glob_step(const char *pattern, char c)
{
    const char *end = *pattern == '[' ? strchr(pattern, ']') : NULL;
    if (!end)
        return *pattern == '?' || *pattern == c ? pattern + 1 : NULL;
    for (const char *at = pattern + 1; at < end; at++) {
        const char low = *at;
        if (at[1] == '-' && at + 2 < end)
            at += 2;
        if (low <= c && c <= *at)
            return end + 1;
    }
    return NULL;
}

/* The first place in `text` where the pattern could start, or NULL. */
static const char *glob_resume(const char *pattern, const char *text)
{
    return *pattern == '?' || *pattern == '[' || *pattern == '*'
               ? text
               : strchr(text, *pattern);
}

/* Windows has no fnmatch. */
bool text_glob(const char *pattern, const char *text)
{
    const char *after_star = NULL;
    const char *resume = NULL;
    while (*text) {
        if (*pattern == '*') {
            after_star = ++pattern;
            resume = text;
            continue;
        }
        const char *rest = glob_step(pattern, *text);
        if (!rest && !(after_star && (resume = glob_resume(after_star, resume + 1))))
            return false;
        pattern = rest ? rest : after_star;
        text = rest ? text + 1 : resume;
    }
    return pattern[strspn(pattern, "*")] == '\0';
}

bool text_to_long(const char *text, long long least, long long most, long long *value)
{
    if (!text)
        return false;
    char *end;
    errno = 0;
    const long long parsed = strtoll(text, &end, 10);
    if (errno || end == text || *end || parsed < least || parsed > most)
        return false;
    *value = parsed;
    return true;
}

uint64_t text_hash(const char *bytes, size_t size)
{
    uint64_t hash = 0xcbf29ce484222325U;
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ (unsigned char)bytes[i]) * 0x100000001b3U;
    return hash;
}

void buffer_add(struct arena *arena, struct buffer *buffer, const char *bytes,
                size_t length)
{
    if (buffer->count + length >= buffer->capacity) {
        buffer->capacity = 2 * (buffer->count + length) + 16;
        char *larger = arena_alloc(arena, buffer->capacity, 1);
        buffer->items = memcpy(larger, buffer_text(buffer), buffer->count);
    }
    memcpy(buffer->items + buffer->count, bytes, length);
    buffer->count += length;
    buffer->items[buffer->count] = '\0';
}

void buffer_format(struct arena *arena, struct buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = text_vformat(arena, format, arguments);
    va_end(arguments);
    buffer_add(arena, buffer, text, strlen(text));
}

const char *buffer_text(const struct buffer *buffer)
{
    return buffer->items ? buffer->items : "";
}
