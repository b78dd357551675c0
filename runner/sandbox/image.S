/* The zygote's executable, as data. The build defines ZYGOTE as its path. */
        .section .rodata
        .global zygote_image, zygote_image_end
zygote_image:
        .incbin ZYGOTE
zygote_image_end:
        .section .note.GNU-stack, "", %progbits
