#include <tpu.h>

// Every run compiles this file, and no kernel's speed depends on it.
#pragma GCC optimize("O1")

#define WEAK __attribute__((weak))

enum { kMaxPrecision = 40, kExactDigits = 15, kMaxWholeDigits = 309 };

// Text leaves in few writes, so that the lines of different cores stay whole.
typedef struct {
  char text[256];
  int used;
  int total;
} output;

typedef struct {
  bool left, zeros, alternate;
  const char* plus;
  int width;
  int precision;  // -1 if there is none.
  int bits;
} conversion;

static void flush(output* out) {
  register long a0 __asm__("a0") = 1;
  register const char* a1 __asm__("a1") = out->text;
  register long a2 __asm__("a2") = out->used;
  register long a7 __asm__("a7") = 64;
  __asm__ volatile("ecall" : "+r"(a0) : "r"(a1), "r"(a2), "r"(a7) : "memory");
  out->used = 0;
}

static void repeat(output* out, char c, int count) {
  for (; count > 0; --count, ++out->total) {
    if (out->used == sizeof out->text) flush(out);
    out->text[out->used++] = c;
  }
}

static void put_field(output* out, const conversion* how, const char* prefix, int zeros,
                      const char* text, int length) {
  const int padding = how->width - (int)strlen(prefix) - zeros - length;
  if (!how->left && !how->zeros) repeat(out, ' ', padding);
  while (*prefix) repeat(out, *prefix++, 1);
  if (!how->left && how->zeros) repeat(out, '0', padding);
  repeat(out, '0', zeros);
  for (int i = 0; i < length; ++i) repeat(out, text[i], 1);
  if (how->left) repeat(out, ' ', padding);
}

static void put_integer(output* out, conversion* how, char letter, uint64_t value) {
  const int unused = 64 - how->bits;
  const char* prefix = "";
  if (letter == 'd' || letter == 'i') {
    const int64_t number = (int64_t)(value << unused) >> unused;
    value = number < 0 ? -(uint64_t)number : (uint64_t)number;
    prefix = number < 0 ? "-" : how->plus;
  } else {
    value = value << unused >> unused;
  }
  const int base = letter == 'o' ? 8 : letter == 'x' || letter == 'X' ? 16 : 10;
  if (how->alternate && value && base != 10) prefix = base == 8 ? "0" : letter == 'x' ? "0x" : "0X";
  char digits[24];
  char* first = digits + sizeof digits;
  for (; value; value /= base) {
    *--first = (letter == 'X' ? "0123456789ABCDEF" : "0123456789abcdef")[value % base];
  }
  const int length = digits + sizeof digits - first;
  const int least = how->precision < 0 ? 1 : how->precision;
  how->zeros &= how->precision < 0;
  put_field(out, how, prefix, least > length ? least - length : 0, first, length);
}

// A number as digits, the first of which stands for 10^exponent. Those past kExactDigits are 0.
typedef struct {
  char digits[kExactDigits + 1];
  int exponent;
} decimal;

static int exponent_of(double value) {
  int exponent = 0;
  for (long double rest = value; rest >= 10; rest /= 10) ++exponent;
  for (long double rest = value; rest > 0 && rest < 1; rest *= 10) --exponent;
  return exponent;
}

// Rounds to a multiple of 10^last, ties to even.
static decimal decimal_of(double value, int last) {
  const int lowest = exponent_of(value) - kExactDigits + 1;
  if (last < lowest) last = lowest;
  long double scale = 1;
  for (int i = 0; i < last || i < -last; ++i) scale *= 10;
  const long double scaled = last < 0 ? value * scale : value / scale;
  uint64_t whole = (uint64_t)scaled;
  whole += scaled - whole > 0.5 || (scaled - whole == 0.5 && whole % 2);
  int count = 0;
  for (uint64_t rest = whole; rest; rest /= 10) ++count;
  decimal number = {.exponent = whole ? last + count - 1 : 0};
  for (; whole; whole /= 10) number.digits[--count] = whole % 10;
  return number;
}

static int write_digits(char* text, const decimal* number, int units, int places) {
  int length = 0;
  const int first = number->exponent > units ? number->exponent : units;
  for (int power = first; power >= units - places; --power) {
    const unsigned index = number->exponent - power;
    if (power == units - 1) text[length++] = '.';
    text[length++] = '0' + (index < sizeof number->digits ? number->digits[index] : 0);
  }
  return length;
}

static void put_real(output* out, conversion* how, char letter, double value) {
  const char* sign = __builtin_signbit(value) ? "-" : how->plus;
  value = __builtin_fabs(value);
  if (!__builtin_isfinite(value)) {
    how->zeros = false;
    return put_field(out, how, sign, 0, value != value ? "nan" : "inf", 3);
  }
  int places = how->precision < 0 ? 6 : tpu_min(how->precision, kMaxPrecision);
  if (letter == 'g' && places > 0) --places;
  const decimal number = decimal_of(value, (letter == 'f' ? 0 : exponent_of(value)) - places);
  const int exponent = number.exponent;
  const bool scientific = letter == 'e' || (letter == 'g' && (exponent < -4 || exponent > places));
  if (letter == 'g' && !scientific) places -= exponent;
  char text[kMaxWholeDigits + kMaxPrecision + 16];
  int length = write_digits(text, &number, scientific ? exponent : 0, places);
  if (letter == 'g' && places > 0) {
    while (text[length - 1] == '0') --length;
    length -= text[length - 1] == '.';
  }
  if (scientific) {
    const int size = exponent < 0 ? -exponent : exponent;
    text[length++] = 'e';
    text[length++] = exponent < 0 ? '-' : '+';
    for (int unit = size >= 100 ? 100 : 10; unit; unit /= 10)
      text[length++] = '0' + size / unit % 10;
  }
  put_field(out, how, sign, 0, text, length);
}

static int read_number(const char** at, va_list* arguments) {
  if (**at == '*') return ++*at, va_arg(*arguments, int);
  int number = 0;
  while (**at >= '0' && **at <= '9') number = 10 * number + *(*at)++ - '0';
  return number;
}

// Reads from after the % up to the conversion's letter.
static conversion read_conversion(const char** at, va_list* arguments) {
  conversion how = {.plus = "", .precision = -1, .bits = 32};
  for (char c; (c = **at) == '-' || c == '0' || c == '#' || c == '+' || c == ' '; ++*at) {
    how.left |= c == '-';
    how.zeros |= c == '0';
    how.alternate |= c == '#';
    if (c == '+' || (c == ' ' && !*how.plus)) how.plus = c == '+' ? "+" : " ";
  }
  how.width = read_number(at, arguments);
  if (how.width < 0) how.left = true, how.width = -how.width;
  if (**at == '.') ++*at, how.precision = read_number(at, arguments);
  for (char c; (c = **at) == 'h' || c == 'l' || c == 'z' || c == 'j' || c == 't'; ++*at) {
    how.bits = c == 'h' ? how.bits / 2 : 64;
  }
  return how;
}

static void put_conversion(output* out, conversion* how, char letter, va_list* arguments) {
  if (letter == 's') {
    const char* text = va_arg(*arguments, const char*);
    int length = 0;
    while (length != how->precision && text[length]) ++length;
    put_field(out, how, "", 0, text, length);
  } else if (letter == 'c') {
    put_field(out, how, "", 0, &(char){va_arg(*arguments, int)}, 1);
  } else if (letter == 'f' || letter == 'e' || letter == 'g') {
    put_real(out, how, letter, va_arg(*arguments, double));
  } else if (letter == 'p') {
    how->alternate = true;
    how->bits = 64;
    put_integer(out, how, 'x', va_arg(*arguments, uint64_t));
  } else if (letter == 'd' || letter == 'i' || letter == 'u' || letter == 'o' || letter == 'x' ||
             letter == 'X') {
    put_integer(out, how, letter, va_arg(*arguments, uint64_t));
  } else {
    repeat(out, '%', 1);
    repeat(out, letter, letter != '%');
  }
}

WEAK int vprintf(const char* format, va_list arguments) {
  output out;
  out.used = out.total = 0;
  while (*format) {
    if (*format++ != '%') {
      repeat(&out, format[-1], 1);
      continue;
    }
    conversion how = read_conversion(&format, &arguments);
    if (*format) put_conversion(&out, &how, *format++, &arguments);
  }
  flush(&out);
  return out.total;
}

static int print(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const int total = vprintf(format, arguments);
  va_end(arguments);
  return total;
}

// GCC knows printf, and would turn these calls of it back into puts and putchar.
WEAK int printf(const char* format, ...) __attribute__((alias("print")));
WEAK int puts(const char* text) { return print("%s\n", text); }
WEAK int putchar(int c) { return print("%c", c), c; }
