# shellcheck shell=bash
# Completion for gradefs. Commands and options come from its own --help, so they are always the installed version's.

# The words that may follow `gradefs COMMAND...` as a further command, if any.
_gradefs_commands() {
    "$@" --help 2> /dev/null | sed -nE -e '/^(Help Options|Example):/q' \
        -e 's/^  gradefs .*\] ([a-z]+\|[a-z|]+) .*/\1/p' -e '/^  gradefs /d' -e 's/^  ([a-z]+) .*/\1/p' | tr '|' '\n'
}

# Each option, as --name or --name=VALUE.
_gradefs_options() {
    "$@" --help 2> /dev/null | sed -n 's/^  \(-., \)\?\(--[^ ]*\).*/\2/p'
}

_gradefs_reply() {
    mapfile -t COMPREPLY < <(compgen "$@" -- "$current")
}

# Answers for the value of a command's option. An empty reply leaves bash to complete a file's name.
_gradefs_value() {
    case "$1 $2" in
    'accounts --role='*) _gradefs_reply -W 'admin jury submitter' ;;
    *--role=*) _gradefs_reply -W 'admin frontend jury runner submitter none' ;;
    'compare --validator='*) _gradefs_reply -W 'token token-caseless token-numeric literal icpc' ;;
    *--validator=*) _gradefs_reply -W 'token token-caseless token-numeric literal custom' ;;
    *--scoring=*) _gradefs_reply -W 'omegaup published' ;;
    *--score-mode=*) _gradefs_reply -W 'partial all_or_nothing' ;;
    *--from=*) _gradefs_reply -W 'moodle canvas blackboard classroom folders files' ;;
    *--kind=*) _gradefs_reply -W 'io pytest junit make' ;;
    *--log-level=*) _gradefs_reply -W 'error warning info debug' ;;
    *=DIR | *=MNT)
        compopt -o filenames +o default 2> /dev/null
        _gradefs_reply -d
        ;;
    *=FILE | *=PLACE) ;;
    *) compopt +o default 2> /dev/null ;;
    esac
}

_gradefs() {
    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} commands option
    local -a command=("${COMP_WORDS[0]/#\~\//$HOME/}")
    COMPREPLY=()
    while commands=$(_gradefs_commands "${command[@]}") && [ -n "$commands" ]; do
        if [ "${#command[@]}" = "$COMP_CWORD" ]; then
            [[ $current == -* ]] && commands=--help
            [[ $current == -* && $COMP_CWORD = 1 ]] && commands+=' --version'
            _gradefs_reply -W "$commands"
            return 0
        fi
        grep -qxF -- "${COMP_WORDS[${#command[@]}]}" <<< "$commands" || return 0
        command+=("${COMP_WORDS[${#command[@]}]}")
    done

    if [[ ${command[1]} = accounts && $COMP_CWORD = 2 && $current != -* ]]; then
        _gradefs_reply -W 'make reset disable enable list'
        return 0
    fi

    # bash splits --name=value into three words.
    [ "$previous" = = ] && previous=${COMP_WORDS[COMP_CWORD - 2]}
    [ "$current" = = ] && current=
    for option in $(_gradefs_options "${command[@]}"); do
        if [[ $option == "$previous"=* ]]; then
            _gradefs_value "${command[1]}" "$option"
            return 0
        fi
        [[ $current == -* && $option == "$current"* ]] && COMPREPLY+=("${option%%=*}")
    done
    return 0
}

complete -o default -F _gradefs gradefs
