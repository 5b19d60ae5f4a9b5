/* Structs to JSON and back, from a table of their members.
 *
 * One JSON object describes several structs at once: a member that is the same in all
 * of them is one value, and one that differs is an array with a value for each. */
#pragma once

#include <jansson.h>

#include "base/error.h"
#include "base/vec.h"

enum field_type {
    FIELD_TEXT,   /* const char *; null is NULL */
    FIELD_NAME,   /* the same, but required */
    FIELD_WORDS,  /* struct words, as one string with spaces */
    FIELD_LINES,  /* struct words, as an array; only for a single struct */
    FIELD_FLAG,   /* bool */
    FIELD_CHOICE, /* an enum */
    FIELD_INT,
    FIELD_STATUS, /* an int of either sign */
    FIELD_AMOUNT, /* long long; also null for BYTES_UNKNOWN, and "unlimited" */
    FIELD_REAL,
    FIELD_SUBNET, /* required; "10.0.0.[1-3]/24" gives each struct its own */
};

/* A table ends with a row that has no name. */
struct field {
    const char *name;
    enum field_type type;
    size_t offset;
    long long preset;           /* when the member is left out */
    const char *const *choices; /* an enum's names, ending with NULL */
};

/* The start of a row for a member that has its own name in JSON. */
#define FIELD_OF(record, member, kind)                                                 \
    .name = #member, .type = (kind), .offset = offsetof(struct record, member)

/* The structs that one object describes. */
struct records {
    VEC_FIELDS(void *);
};

json_t *fields_write(const struct field *fields, const struct records *records);

/* `others` are the space-separated members that the caller reads; any other that the
 * table lacks is an error, unless `others` is NULL. Strings are copied. */
int fields_read(struct arena *arena, const struct field *fields, const char *others,
                const json_t *object, const struct records *records,
                struct error *error);

/* The same for one struct. */
json_t *fields_write_one(const struct field *fields, const void *record);
int fields_read_one(struct arena *arena, const struct field *fields, const char *others,
                    const json_t *object, void *record, struct error *error);
