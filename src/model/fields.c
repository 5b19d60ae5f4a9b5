#include "model/fields.h"

#include <string.h>

#include "base/hostlist.h"
#include "model/json.h"
#include "model/survey.h"

static const double REAL_MAX = 1e15;

static const struct {
    size_t size;
    const char *expected;
} types[] = {
    [FIELD_TEXT] = {sizeof(const char *), "a string or null"},
    [FIELD_NAME] = {sizeof(const char *), "a name"},
    [FIELD_WORDS] = {sizeof(struct words), "a string of words"},
    [FIELD_LINES] = {sizeof(struct words), "an array of strings"},
    [FIELD_FLAG] = {sizeof(bool), "true or false"},
    [FIELD_CHOICE] = {sizeof(int), "one of: "},
    [FIELD_INT] = {sizeof(int), "a whole number from -1 up"},
    [FIELD_STATUS] = {sizeof(int), "a whole number"},
    [FIELD_AMOUNT] = {sizeof(long long), "a whole number, \"unlimited\" or null"},
    [FIELD_REAL] = {sizeof(double), "a number from 0 up"},
    [FIELD_SUBNET] = {sizeof(struct subnet), "an address such as 10.0.0.1/24"},
};

static void *member(const struct field *field, void *record)
{
    return (char *)record + field->offset;
}

static json_t *write_amount(long long amount)
{
    if (amount == BYTES_UNLIMITED)
        return json_string("unlimited");
    return amount < 0 ? json_null() : json_integer(amount);
}

static json_t *write_value(struct arena *arena, const struct field *field,
                           const void *at)
{
    switch (field->type) {
    case FIELD_TEXT:
    case FIELD_NAME:
        return json_of_text(*(const char *const *)at);
    case FIELD_WORDS:
        return json_of_text(words_join(arena, at, " "));
    case FIELD_LINES:
        return json_of_words(at);
    case FIELD_FLAG:
        return json_boolean(*(const bool *)at);
    case FIELD_CHOICE:
        return json_string(field->choices[*(const int *)at]);
    case FIELD_INT:
    case FIELD_STATUS:
        return json_integer(*(const int *)at);
    case FIELD_AMOUNT:
        return write_amount(*(const long long *)at);
    case FIELD_REAL:
        return json_real(*(const double *)at);
    case FIELD_SUBNET:
        return json_string(subnet_text(arena, *(const struct subnet *)at));
    }
    return NULL;
}

json_t *fields_write(const struct field *fields, const struct records *records)
{
    struct arena *arena = arena_create();
    json_t *object = json_object();
    for (const struct field *field = fields; field->name; field++) {
        json_t *column = json_array();
        bool alike = true;
        for (size_t i = 0; i < records->count; i++) {
            json_t *value = write_value(arena, field, member(field, records->items[i]));
            alike = alike && (i == 0 || json_equal(value, json_array_get(column, 0)));
            json_array_append_new(column, value);
        }
        json_t *value = alike ? json_array_get(column, 0) : column;
        if (!json_is_null(value))
            json_object_set(object, field->name, value);
        json_decref(column);
    }
    arena_destroy(arena);
    return object;
}

static bool read_choice(const struct field *field, const json_t *value, int *choice)
{
    for (*choice = 0; field->choices[*choice]; ++*choice)
        if (text_equal(field->choices[*choice], json_string_value(value)))
            return true;
    *choice = (int)field->preset;
    return !value;
}

static bool read_amount(const json_t *value, long long *amount)
{
    if (json_is_integer(value)) {
        *amount = json_integer_value(value);
        return *amount >= 0;
    }
    const bool unlimited = text_equal(json_string_value(value), "unlimited");
    *amount = unlimited ? BYTES_UNLIMITED : BYTES_UNKNOWN;
    return unlimited || !value || json_is_null(value);
}

static bool read_lines(struct arena *arena, const json_t *value, struct words *lines)
{
    *lines = (struct words){0};
    for (size_t i = 0; i < json_array_size(value); i++) {
        const char *line = json_string_value(json_array_get(value, i));
        if (!line)
            return false;
        words_add(arena, lines, text_copy(arena, line));
    }
    return !value || json_is_array(value);
}

/* `value` is NULL where the member is left out. */
static bool read_value(struct arena *arena, const struct field *field,
                       const json_t *value, void *at)
{
    const char *text = json_string_value(value);
    const long long whole = value ? json_integer_value(value) : field->preset;
    const double real = json_number_value(value);
    switch (field->type) {
    case FIELD_TEXT:
        *(const char **)at = text_copy_or_null(arena, text);
        return text || !value || json_is_null(value);
    case FIELD_NAME:
        *(const char **)at = text_copy_or_null(arena, text);
        return text && *text;
    case FIELD_WORDS:
        *(struct words *)at = words_split(arena, text, " ");
        return text || !value;
    case FIELD_LINES:
        return read_lines(arena, value, at);
    case FIELD_FLAG:
        *(bool *)at = value ? json_is_true(value) : field->preset;
        return !value || json_is_boolean(value);
    case FIELD_CHOICE:
        return read_choice(field, value, at);
    case FIELD_INT:
    case FIELD_STATUS:
        *(int *)at = (int)whole;
        return (!value || json_is_integer(value)) &&
               whole >= (field->type == FIELD_INT ? -1 : INT_MIN) && whole <= INT_MAX;
    case FIELD_AMOUNT:
        return read_amount(value, at);
    case FIELD_REAL:
        *(double *)at = real;
        return (!value || json_is_number(value)) && real >= 0 && real < REAL_MAX;
    case FIELD_SUBNET:
        return subnet_parse(text, at);
    }
    return false;
}

static int refuse(struct arena *arena, const struct field *field, struct error *error)
{
    struct words choices = {0};
    if (field->choices)
        words_add_array(arena, &choices, field->choices);
    return error_set(error, "\"%s\" must be %s%s", field->name,
                     types[field->type].expected, words_join(arena, &choices, ", "));
}

static int refuse_count(const struct field *field, size_t count, size_t wanted,
                        struct error *error)
{
    return error_set(error, "\"%s\" has %zu values for %zu hosts", field->name, count,
                     wanted);
}

static int read_address_range(struct arena *arena, const struct field *field,
                              const char *range, const struct records *records,
                              struct error *error)
{
    struct words each = {0};
    if (hostlist_expand(arena, range, &each, error) < 0)
        return -1;
    if (each.count != records->count)
        return refuse_count(field, each.count, records->count, error);
    for (size_t i = 0; i < each.count; i++)
        if (!subnet_parse(each.items[i], member(field, records->items[i])))
            return refuse(arena, field, error);
    return 0;
}

static int read_column(struct arena *arena, const struct field *field,
                       const json_t *value, const struct records *records,
                       struct error *error)
{
    const char *text = json_string_value(value);
    if (field->type == FIELD_SUBNET && text && strpbrk(text, "[,"))
        return read_address_range(arena, field, text, records, error);
    const bool each = json_is_array(value) && field->type != FIELD_LINES;
    if (each && json_array_size(value) != records->count)
        return refuse_count(field, json_array_size(value), records->count, error);

    for (size_t i = 0; i < records->count; i++) {
        void *at = member(field, records->items[i]);
        if (i && !each)
            memcpy(at, member(field, records->items[0]), types[field->type].size);
        else if (!read_value(arena, field, each ? json_array_get(value, i) : value, at))
            return refuse(arena, field, error);
    }
    return 0;
}

static int check_members(const struct field *fields, const char *others,
                         const json_t *object, struct error *error)
{
    const char *key;
    const json_t *value;
    json_object_foreach ((json_t *)object, key, value) {
        const struct field *field = fields;
        while (field->name && !text_equal(field->name, key))
            field++;
        if (!field->name && !word_among(key, others))
            return error_set(error, "\"%.80s\" is not a known member", key);
    }
    return 0;
}

int fields_read(struct arena *arena, const struct field *fields, const char *others,
                const json_t *object, const struct records *records,
                struct error *error)
{
    if (!json_is_object(object))
        return error_set(error, "an object is expected");
    if (others && check_members(fields, others, object, error) < 0)
        return -1;
    for (const struct field *field = fields; field->name; field++)
        if (read_column(arena, field, json_object_get(object, field->name), records,
                        error) < 0)
            return -1;
    return 0;
}

json_t *fields_write_one(const struct field *fields, const void *record)
{
    void *only = (void *)record;
    return fields_write(fields, &(struct records){.items = &only, .count = 1});
}

int fields_read_one(struct arena *arena, const struct field *fields, const char *others,
                    const json_t *object, void *record, struct error *error)
{
    const struct records only = {.items = &record, .count = 1};
    return fields_read(arena, fields, others, object, &only, error);
}
