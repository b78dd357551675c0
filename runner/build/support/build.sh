#!/bin/sh
# Usage: build.sh COMMAND [NAME]
# Runs a project's own build command. With NAME, which may be empty, it then finds the program that the command made,
# and copies it to ./program. Of several, that is the one called NAME, or else the one that is no test.
# The exit status is 1 if the command fails, 3 if it makes no program, and 4 if it makes several.

# Sanitizers trace the program and map terabytes, and the box allows neither.
mkdir /tmp/bin
for tool in cc c++ gcc g++ clang clang++; do
    real=$(command -v "$tool") || continue
    printf '#!/bin/sh\nexec %s "$@" -fno-sanitize=all\n' "$real" >"/tmp/bin/$tool"
    chmod +x "/tmp/bin/$tool"
done
PATH=/tmp/bin:$PATH

find . -type f >/tmp/given

# A submission has no empty folders, and a Makefile may count on one.
sh -c "$1" >/tmp/messages 2>&1
status=$?
if [ $status != 0 ] && grep -q 'No such file or directory' /tmp/messages; then
    grep -Eo '\b(obj|objs|objects|bin|build|out|lib)/' /tmp/messages | sort -u | xargs -r mkdir -p
    mkdir -p bin
    sh -c "$1" >/tmp/messages 2>&1
    status=$?
fi
cat /tmp/messages
[ $status = 0 ] || exit 1
[ $# = 2 ] || exit 0

made=$(find . -type f -perm -u+x ! -name '*.so' ! -name '*.so.*' ! -path '*/CMakeFiles/*' |
    grep -Fxvf /tmp/given | cut -c3- | sort)
named=$(printf '%s\n' "$made" | while read -r path; do [ "${path##*/}" = "$2" ] && printf '%s\n' "$path"; done)
others=$(printf '%s\n' "$made" | grep -Eiv '(^|[/_-])(unit)?tests?([/_.-]|$)')
chosen=${named:-${others:-$made}}
if [ -z "$chosen" ]; then
    echo "The build made no program. Make the Makefile's first target link one."
    exit 3
fi
if [ "$(printf '%s\n' "$chosen" | wc -l)" != 1 ]; then
    printf 'The build made more than one program:\n%s\nMake the first target build only one.\n' "$chosen"
    exit 4
fi
[ "$chosen" = program ] || cp -T -- "$chosen" program
