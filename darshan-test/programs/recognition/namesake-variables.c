/* A library whose variables have the names of libc functions. With PROGRAM defined, this file is instead a
 * program that accesses them through copy relocations. */
int printf(const char *format, ...);
extern double truncate;
extern const int link;

#ifdef PROGRAM
int main(void)
{
    return printf("%g %d\n", truncate, link) < 0;
}
#else
double truncate = 2.5;
const int link = 7;
int access;

__attribute__((constructor)) static void update_variables(void)
{
    truncate += ++access;
}
#endif
