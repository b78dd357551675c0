/* The files of drivers/, as strings. */
        .macro text name, file
        .global \name
\name:  .incbin "\file"
        .byte 0
        .endm

        .section .rodata
        text pytest_driver_py, drivers/pytest_driver.py
        text junit_build_sh, drivers/junit_build.sh
        text junit_driver_java, drivers/JUnitDriver.java
        .section .note.GNU-stack, "", %progbits
