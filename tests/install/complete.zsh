# complete.zsh FOLDER LINE: prints what Tab offers after LINE, with FOLDER's completion functions.
zmodload zsh/zpty
folder=$1
: >$folder/matches
cat >$folder/.zshrc <<'END'
fpath=($ZDOTDIR $fpath)
autoload -U compinit && compinit -u -d $ZDOTDIR/dump
compadd() {
  local -a found
  if [[ ${@[1,(i)(-|--)]} != *-(O|A|D)\ * ]]; then
    builtin compadd -O found "$@"
    ((!$#found)) || print -rl -- $found >>$ZDOTDIR/matches
  fi
  builtin compadd "$@"
}
complete-and-leave() { zle complete-word; BUFFER=exit; zle accept-line }
zle -N complete-and-leave
bindkey '^I' complete-and-leave
unsetopt auto_list
PS1='ready> '
END
zpty shell ZDOTDIR=$folder TERM=vt100 zsh -d -i
zpty -r shell output '*ready> *'
zpty -n -w shell $2$'\t'
zpty -r shell >/dev/null
cat $folder/matches
