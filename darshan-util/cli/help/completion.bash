# Completion for darshan and its darshan-NAME links, in bash, and in zsh after bashcompinit.
# shellcheck shell=bash
_darshan() {
    local program=${COMP_WORDS[0]} partial=${COMP_WORDS[COMP_CWORD]} words=() word
    [[ ${program##*/} == darshan-* ]] && words=("${program##*darshan-}") && program=${program%darshan-*}darshan
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        [[ $word == = ]] || words+=("$word")
    done
    [[ $partial == = ]] && partial=
    COMPREPLY=()
    while read -r word; do
        [[ $word && $word == "$partial"* ]] && COMPREPLY+=("$word")
    done < <("$program" help --complete="$partial" -- "${words[@]}" 2>/dev/null)
    return 0
}
complete -o default -F _darshan darshan darshan-{parser,dxt-parser,convert,merge,diff,analyzer,config}
