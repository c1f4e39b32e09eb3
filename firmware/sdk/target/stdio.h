#pragma once

#include <stdarg.h>
#include <stddef.h>

// Conversions d, i, u, o, x, X, p, c, s, f, e and g, with flags, width, precision and length.
int printf(const char* format, ...) __attribute__((format(printf, 1, 2)));
int vprintf(const char* format, va_list arguments);
int puts(const char* text);
int putchar(int c);
