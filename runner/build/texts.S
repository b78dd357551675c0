/* The built-in languages and the files of support/, as strings. */
        .macro text name, file
        .global \name
\name:  .incbin "\file"
        .byte 0
        .endm

        .section .rodata
        text languages_conf, languages.conf
        text support_build_sh, support/build.sh
        text support_project_imports_py, support/project_imports.py
        text support_check_syntax_py, support/check_syntax.py
        text support_warm_start_py, support/warm_start.py
        text support_dmoj_checker_py, support/dmoj_checker.py
        text support_go_library_sh, support/go_library.sh
        text support_java_archive_sh, support/java_archive.sh
        text support_node_d_ts, support/node.d.ts
        text support_old_c_h, support/old_c.h
        text support_prelink_sh, support/prelink.sh
        text support_pthread_h, support/pthread.h
        text support_sitecustomize_py, support/sitecustomize.py
        .section .note.GNU-stack, "", %progbits
