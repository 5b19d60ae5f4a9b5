#include "model/written.h"

#include <string.h>

#include "model/fields.h"

static const struct field file_fields[] = {
    {FIELD_OF(written_file, path, FIELD_TEXT)},
    {FIELD_OF(written_file, identity, FIELD_TEXT)},
    {FIELD_OF(written_file, held, FIELD_FLAG)},
    {0},
};

const char *written_scratch_names(struct arena *arena, const char *hostname)
{
    const char *host = text_slice(arena, hostname, strcspn(hostname, "."));
    return text_format(
        arena,
        "ompi.%s.* prte.%s.* prterun.%s.* pmix.%s.* prted.[0-9]* spmix_appdir_* "
        "openmpi-sessions-* __pycache__ .nfs[0-9a-f]* " ASIDE_PREFIX "*",
        host, host, host, host);
}

json_t *written_files_to_json(const struct written_files *files)
{
    json_t *array = json_array();
    VEC_EACH (const struct written_file, file, files)
        json_array_append_new(array, fields_write_one(file_fields, file));
    return array;
}

bool written_files_from_json(struct arena *arena, const json_t *array,
                             struct written_files *files)
{
    for (size_t i = 0; i < json_array_size(array); i++) {
        struct written_file file = {0};
        if (fields_read_one(arena, file_fields, NULL, json_array_get(array, i), &file,
                            NULL) < 0)
            return false;
        VEC_PUSH(arena, files, file);
    }
    return true;
}
