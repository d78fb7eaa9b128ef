# shellcheck shell=bash
# Completion for warpsim in bash. Where warpsim offers nothing, bash offers files.

_warpsim() {
  mapfile -t COMPREPLY < <("$1" complete -- "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
  # A key's value follows with no space.
  if [[ ${COMPREPLY[0]:-} == *= ]]; then compopt -o nospace 2>/dev/null; fi
  return 0
}
complete -o default -F _warpsim warpsim
