# Usage: zsh -f complete.zsh LINE
# Types the line and a tab into an interactive zsh, and prints what the line has become.
zmodload zsh/zpty
zpty shell zsh -fi
zpty -w shell 'autoload compinit; compinit -uD; show() { print "<<$BUFFER>>"; exit }; zle -N show'
zpty -w shell 'bindkey "^T" show; print "ready"$((1 + 1))'
zpty -r shell output '*ready2*'
zpty -wn shell "$1"$'\t\C-t'
zpty -r shell output '*<<gpuqual*>>*'
print -r -- "${${output##*<<}%%>>*}"
