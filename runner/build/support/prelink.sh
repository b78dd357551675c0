#!/bin/sh
# Usage: prelink.sh gcc, or g++. Does once the part of a static link that is the same for every program.
#
# Even an empty program needs some four hundred members of libc.a. They become one member of common.a, which is searched
# just before libc.a. The file link.specs makes GCC start gold directly, with only this folder to search, as gold lists
# every folder that it is given. On a machine where any of this fails, no file is left.
compiler=$1
here=$PWD

join_common_members() (
    mkdir /tmp/members && cd /tmp/members || return
    "$compiler" -fuse-ld=gold -static -Wl,--trace -o /tmp/empty /tmp/empty.o >/tmp/trace 2>&1 || return
    sed -n 's|.*/libc\.a(\(.*\))$|\1|p' /tmp/trace >/tmp/names
    [ -s /tmp/names ] || return
    ar x "$libc" @/tmp/names || return
    ld.bfd -r -S -o /tmp/common.o @/tmp/names || return
    ar rcs "$here/common.a" /tmp/common.o
)

# To the linker, a library may be a script that names other files.
write_libraries() {
    for name in libm.a libgcc.a libgcc_eh.a libstdc++.a; do
        echo "INPUT($("$compiler" -print-file-name="$name"))" >"$name" || return
    done
    echo "INPUT(common.a $libc)" >libc.a
}

# A link that is not static stays as it is.
write_specs() {
    cat >link.specs <<SPECS
*linker:
%{static:ld.gold;:collect2}

*link_libgcc:
%{static:-nostdlib -L$1;:%D}

SPECS
}

try_out() {
    write_specs "$here" || return
    "$compiler" -specs=link.specs -fno-use-linker-plugin -static -o /tmp/empty /tmp/empty.o -lm || return
    /tmp/empty
}

prelink() {
    libc=$(realpath -e "$("$compiler" -print-file-name=libc.a)") || return
    # gradefs notices an upgrade only of the system's own.
    [ "${libc#/usr/lib}" != "$libc" ] || return
    echo 'int main(void) { return 0; }' | "$compiler" -x c -c -o /tmp/empty.o - || return
    join_common_members || return
    write_libraries || return
    try_out || return
    write_specs /precompiled
}

prelink || rm -f ./*
