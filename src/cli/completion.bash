# shellcheck shell=bash
# Completion of visshim(1). The build fills in the vendors and the findings' codes.

_visshim_flags() {
    local launch='--visible --device --vendor --mode --expect --wait --relative --refusal --ray'
    case $1 in
    run) echo "$launch --isolate" ;;
    env) echo "$launch --format" ;;
    doctor) echo '--vendor --assume --env-file --pid --timeout --json --explain' ;;
    list) echo '--vendor --timeout --json' ;;
    ps | inspect) echo '--json' ;;
    platform) echo '--vendor --all --json' ;;
    esac
}

# Fails for a flag that takes no value.
_visshim_values() {
    local vendors='@VENDORS@'
    case $1 in
    --vendor) echo "$vendors" ;;
    --assume) echo "${vendors// /: }:" ;;
    --explain) echo '@CODES@' ;;
    --mode) echo 'enforce strict warn off' ;;
    --refusal) echo 'fail exit' ;;
    --device) echo 'auto rank follow off' ;;
    --format) echo 'sh env-file json slurm' ;;
    --pid) (cd /proc && echo [0-9]*) ;;
    --env-file | --visible | --expect | --wait | --timeout) ;;
    *) return 1 ;;
    esac
}

# Where the command that `visshim run` is to run begins, if the cursor has reached it.
_visshim_command_start() {
    local at
    for ((at = 2; at <= COMP_CWORD; at++)); do
        if _visshim_values "${COMP_WORDS[at]}" >/dev/null; then
            [[ ${COMP_WORDS[at + 1]-} == = ]] && ((at++))
            ((at++))
        elif [[ ${COMP_WORDS[at]} == -- ]] && ((at < COMP_CWORD)); then
            echo $((at + 1))
            return
        elif [[ ${COMP_WORDS[at]} != -* ]]; then
            echo "$at"
            return
        fi
    done
    return 1
}

_visshim() {
    local command=${COMP_WORDS[1]} word=${COMP_WORDS[COMP_CWORD]}
    local flag=${COMP_WORDS[COMP_CWORD - 1]} words start

    # Bash splits --flag=value into three words.
    [[ $flag == = ]] && flag=${COMP_WORDS[COMP_CWORD - 2]}
    [[ $word == = ]] && word=

    COMPREPLY=()
    if ((COMP_CWORD == 1)); then
        words='run env doctor list ps inspect platform --help --version'
    elif [[ $command == run ]] && start=$(_visshim_command_start); then
        if declare -F _command_offset >/dev/null; then
            _command_offset "$start"
        elif ((start == COMP_CWORD)); then
            mapfile -t COMPREPLY < <(compgen -c -- "$word")
        else
            compopt -o default 2>/dev/null
        fi
        return 0
    elif [[ $flag == --env-file || ($command == inspect && $word != -*) ]]; then
        compopt -o default 2>/dev/null
        return 0
    elif [[ $command == ps && $word != -* ]]; then
        words=$(_visshim_values --pid)
    elif words=$(_visshim_values "$flag"); then
        [[ $flag == --assume ]] && compopt -o nospace 2>/dev/null
    else
        words="$(_visshim_flags "$command") --help --version"
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

complete -F _visshim visshim
