/* Prints what kernels have recorded in place of `printf` and `assert`. It serves C and C++, and includes nothing.
 *
 * The buffer is 32-bit words: the count of words that were asked for, a flag that an assertion failed, and then the
 * messages. Each is its size, its channel, its format and its arguments. A number takes two words, the low one first,
 * and a string as many as hold it and its final zero. The first message that does not fit has the size 0. */
#ifndef ACCPORT_MESSAGES_H
#define ACCPORT_MESSAGES_H

enum { ACCPORT_OUTPUT, ACCPORT_ERROR, ACCPORT_FAILED_ASSERTION };
enum {
    ACCPORT_MESSAGE_HEADER = 2,
    ACCPORT_MESSAGE_CAPACITY = 1 << 22,
    ACCPORT_MESSAGE_WORDS = ACCPORT_MESSAGE_HEADER + ACCPORT_MESSAGE_CAPACITY + 1
};

extern int accport_dprintf(int, const char *, ...) __asm__("dprintf");
extern char *accport_program_name __asm__("program_invocation_short_name");

#define ACCPORT_PRINT(channel, ...) \
    ((channel) == ACCPORT_OUTPUT ? __builtin_printf(__VA_ARGS__) : accport_dprintf(2, __VA_ARGS__))

static __inline__ const char *accport_take_string(const unsigned **word)
{
    const char *text = (const char *)*word;
    *word += __builtin_strlen(text) / 4 + 1;
    return text;
}

static __inline__ long accport_take_number(const unsigned **word)
{
    long number;
    __builtin_memcpy(&number, *word, sizeof number);
    *word += 2;
    return number;
}

/* Prints the conversion that starts at `format`, and returns what follows it. */
static __inline__ const char *accport_print_conversion(unsigned channel, const char *format, const unsigned **word)
{
    char conversion[64], *end = conversion;
    long number;
    double real;
    for (*end++ = *format++; __builtin_strchr("-+ #0123456789.*hlLjzt", *format); format++) {
        const int width = *format == '*' ? (int)accport_take_number(word) : 0;
        if (width < 0 && end[-1] == '.')
            end--;
        else if (*format == '*')
            end += __builtin_snprintf(end, 12, "%d", width);
        else if (*format != 'L')
            *end++ = *format;
    }
    *end++ = *format;
    *end = 0;
    if (*format == '%' || *format == 's') {
        ACCPORT_PRINT(channel, conversion, *format == 's' ? accport_take_string(word) : "");
        return format + 1;
    }
    number = accport_take_number(word);
    __builtin_memcpy(&real, &number, sizeof real);
    if (__builtin_strchr("aAeEfFgG", *format))
        ACCPORT_PRINT(channel, conversion, real);
    else if (*format == 'p' || __builtin_strpbrk(conversion, "ljzt"))
        ACCPORT_PRINT(channel, conversion, number);
    else
        ACCPORT_PRINT(channel, conversion, (int)number);
    return format + 1;
}

/* The bytes of a buffer that are worth fetching, given its first word. */
static __inline__ unsigned long accport_message_bytes(unsigned asked)
{
    return 4ul * (asked > ACCPORT_MESSAGE_CAPACITY ? (unsigned)ACCPORT_MESSAGE_WORDS : ACCPORT_MESSAGE_HEADER + asked);
}

/* Prints the host's copy of a buffer. It does not return if an assertion failed. */
static __inline__ void accport_print_buffer(const char *position, const unsigned *buffer)
{
    const unsigned *message = buffer + ACCPORT_MESSAGE_HEADER, *end = message + buffer[0];
    for (; message < end && message[0]; message += message[0]) {
        const unsigned channel = message[1], *word = message + 2;
        const char *format = accport_take_string(&word);
        if (channel == ACCPORT_FAILED_ASSERTION)
            ACCPORT_PRINT(channel, "%s: ", accport_program_name);
        while (*format) {
            const int plain = (int)__builtin_strcspn(format, "%");
            ACCPORT_PRINT(channel, "%.*s", plain, format);
            format = format[plain] ? accport_print_conversion(channel, format + plain, &word) : format + plain;
        }
        if (channel == ACCPORT_FAILED_ASSERTION)
            __builtin_abort();
    }
    if (buffer[0] > ACCPORT_MESSAGE_CAPACITY)
        accport_dprintf(2, "accport: %s: a launch printed more than its buffer of 16 MiB holds; the rest is lost%s\n",
                        position, buffer[1] ? ", and with it a failed assertion" : "");
    if (buffer[1])
        __builtin_abort();
}

#endif
