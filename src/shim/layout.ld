/*
 * A page fault costs a process more than all of the shim's start-up code. This moves what only a
 * process with a runtime touches away from the rest, which then fits in a few pages.
 */
SECTIONS
{
    .text.runtime : { *(.text.stubs) *(.rodata.functions*) }
}
INSERT AFTER .eh_frame;

SECTIONS
{
    .bss.large (NOLOAD) : { *(.bss.pool) *(.bss.hooks .bss.libraries .bss.runtimes) }
}
INSERT AFTER .bss;
