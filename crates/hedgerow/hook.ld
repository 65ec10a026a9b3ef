SECTIONS { .text.hook : { *(.text.main) } } INSERT BEFORE .text;
