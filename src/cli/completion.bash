# shellcheck shell=bash
# Completion of visshim(1). The command itself says what may come next: see main.c.

_visshim() {
    local word=${COMP_WORDS[COMP_CWORD]#=} answer
    answer=$("${COMP_WORDS[0]/#\~/${HOME-}}" __complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)

    COMPREPLY=()
    case $answer in
    :files) compopt -o default 2>/dev/null ;;
    :pids) mapfile -t COMPREPLY < <(cd /proc && compgen -G "${word:-[0-9]}*") ;;
    :command*)
        if declare -F _command_offset >/dev/null; then
            _command_offset "${answer#* }"
        elif ((${answer#* } == COMP_CWORD)); then
            mapfile -t COMPREPLY < <(compgen -c -- "$word")
        else
            compopt -o default 2>/dev/null
        fi
        ;;
    *)
        [[ $answer == *: ]] && compopt -o nospace 2>/dev/null
        mapfile -t COMPREPLY < <(compgen -W "$answer" -- "$word")
        ;;
    esac
    return 0
}

complete -F _visshim visshim
