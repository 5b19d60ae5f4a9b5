#include "judge/state.h"

struct action *judge_order(struct judge *judge, enum action_kind kind,
                           const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const struct action action = {
        .kind = kind, .reason = text_vformat(judge->scratch, format, arguments)};
    va_end(arguments);
    VEC_PUSH(judge->scratch, &judge->actions, action);
    return VEC_LAST(&judge->actions);
}
