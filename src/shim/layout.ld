/*
 * A page fault costs a process more than all of the shim's start-up code. The kernel maps 64 KiB of
 * a file at each fault, so this puts the code that every process runs next to the headers, which it
 * reads anyway. A file that is missing here costs only time: `tools/bench start` counts the faults.
 */
SECTIONS
{
    .text.start :
    {
        *startup_process.c.o(.text* .rodata*)
        *startup_recognise.c.o(.text* .rodata*)
        *startup_scan.c.o(.text* .rodata*)
        *startup_repair.c.o(.text* .rodata*)
        *elf_link_map.c.o(.text* .rodata*)
        *elf_object.c.o(.text* .rodata*)
        *util_arena.c.o(.text* .rodata*)
        *util_environment.c.o(.text* .rodata*)
        *util_keywords.c.o(.text* .rodata*)
        *util_text.c.o(.text* .rodata*)
        *mask_parse.c.o(.text* .rodata*)
        *mask_mask.c.o(.text.mask_equal)
        *plan_repair.c.o(.text* .rodata*)
        *plan_settings.c.o(.text.settings_mode .rodata*)
        *registry_vendor.c.o(.text* .rodata*)
        *registry_*.c.o(.rodata*.str*)
        /* Only a process under `visshim run` goes on to these. */
        *record_allocation.c.o(.text* .rodata*)
        *record_word.c.o(.text* .rodata*)
        *record_written.c.o(.text* .rodata*)
    }
}
INSERT BEFORE .text;

/* Only a process with a runtime touches these large tables, so they go out of the way. */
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
