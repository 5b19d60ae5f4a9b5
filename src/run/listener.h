/* Matches what one attempt prints against the rules. Any thread may call it. */
#pragma once

#include "diagnose/diagnose.h"

struct listener;

/* A short job that succeeds never pays for loading the rules. */
struct listener *listener_create(const struct words *rule_directories);

/* The strings of its diagnoses go with it. */
void listener_destroy(struct listener *listener);

void listener_hear(struct listener *listener, enum matcher_stream stream,
                   const char *bytes, size_t size);
struct alarms listener_alarms(struct listener *listener);
struct diagnosis listener_diagnose(struct arena *arena, struct listener *listener);
