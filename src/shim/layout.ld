/*
 * A page fault costs a process more than all of the shim's start-up code. This puts what every
 * process runs next to the headers, which it reads anyway, and what only a process with a runtime
 * touches far from them. A file that is missing here costs only time, which tools/bench shows.
 */
SECTIONS
{
    .text.start :
    {
        *process.c.o(.text* .rodata*)
        *startup_repair.c.o(.text* .rodata*)
        *loader_link_map.c.o(.text* .rodata*)
        *loader_object.c.o(.text* .rodata*)
        *loader_scan.c.o(.text* .rodata*)
        *loader_signature.c.o(.text* .rodata*)
        *util_arena.c.o(.text* .rodata*)
        *util_environment.c.o(.text* .rodata*)
        *util_text.c.o(.text* .rodata*)
        *core_record_allocation.c.o(.text* .rodata*)
        *core_mask_mask.c.o(.text* .rodata*)
        *core_mask_mask_parse.c.o(.text* .rodata*)
        *core_record_word.c.o(.text* .rodata*)
        *core_plan_repair.c.o(.text* .rodata*)
        *core_plan_settings.c.o(.text* .rodata*)
        *registry_vendor.c.o(.text* .rodata*)
        *core_record_written.c.o(.text* .rodata*)
        *registry_*.c.o(.rodata*.str*)
    }
}
INSERT BEFORE .text;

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
