/* Random numbers that follow from a seed. */
#pragma once

#include <stdint.h>

static uint64_t chance_state;

static inline int roll(int sides)
{
    chance_state = chance_state * 6364136223846793005U + 1442695040888963407U;
    return (int)((chance_state >> 33) % (unsigned)sides);
}
