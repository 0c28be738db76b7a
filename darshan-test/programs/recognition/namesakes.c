/* A library that defines and calls its own functions with the names of libc functions. It includes no header
 * that declares them. With CALLER defined, it is instead a plug-in that calls them. */
int printf(const char *format, ...);
int getline(char *line, int limit);
double access(double first, double second);
long link(long a, long b, long c, long d, long e, long f, long g, long h);

#ifdef CALLER
void run_plugin(void)
{
    char line[4] = "";
    int (*volatile getline_pointer)(char *, int) = getline;
    printf("%d %d %s\n", getline(line, sizeof line), getline_pointer(line, 2), line);
    printf("%g %ld\n", access(1.5, 4), link(1, 2, 3, 4, 5, 6, 7, 8));
}
#else
int getline(char *line, int limit)
{
    line[0] = 'x';
    return limit;
}

double access(double first, double second)
{
    return first * second;
}

long link(long a, long b, long c, long d, long e, long f, long g, long h)
{
    return a + b + c + d + e + f + g + h;
}
#endif
