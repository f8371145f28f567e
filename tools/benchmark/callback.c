/* A preload whose load callback does nothing. */
void __gmon_start__(void);
void __gmon_start__(void)
{
}
