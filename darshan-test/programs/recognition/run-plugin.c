/* The main function of a program that is linked with a plug-in. */
void run_plugin(void);

int main(void)
{
    run_plugin();
    return 0;
}
