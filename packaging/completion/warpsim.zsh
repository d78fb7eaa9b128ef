#compdef warpsim
# Completion for warpsim in zsh. Where warpsim offers nothing, zsh offers files.

local -a found
found=(${(f)"$(${(Q)words[1]} complete -- "${(@)words[2,CURRENT]}" 2>/dev/null)"})
if [[ $found[1] == *= ]]; then
  compadd -S '' -a found
else
  compadd -a found || _files
fi
