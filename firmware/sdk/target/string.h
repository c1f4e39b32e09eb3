#pragma once

#include <stddef.h>

// These reach scalar memory only. A copy (tpu_dma) moves and fills the other memories.
void* memcpy(void* to, const void* from, size_t bytes);
void* memmove(void* to, const void* from, size_t bytes);
void* memset(void* to, int value, size_t bytes);
int memcmp(const void* a, const void* b, size_t bytes);
size_t strlen(const char* text);
