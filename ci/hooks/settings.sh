# shellcheck shell=bash
# The part of library.sh that reads hooks.conf. A setting with a mistake keeps its default, and all
# the others hold, so that the node is still checked.
# shellcheck disable=SC2034  # the other parts and the hooks read these variables

declare -A settings=(
  [nodes]='*' [program]='' [path]=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
  [options]='' [prolog_options]='--level quick' [health_seconds]=40 [prolog_seconds]=120
  [slurm_gpus]=auto [on_inconclusive]=log [on_error]=log [reports]=/var/log/gpuqual
  [spare_folders]='/run /dev/shm /var/tmp /tmp'
)
export PATH=${settings[path]} LC_ALL=C
node_name=${SLURMD_NODENAME:-${NODE_NAME:-${HOSTNAME%%.*}}}
mistake=''          # the first one
node_is_named=false # by a pattern of `nodes` other than *
words=()

note_mistake() { mistake=${mistake:-$1}; }

# split_words TEXT: into `words`, at spaces outside quotes. False if a quote is left open.
split_words() {
  local rest=$1 word='' begun=false piece="^(\"([^\"]*)\"|'([^']*)'|([^[:space:]\"']+))"
  words=()
  while [[ -n $rest ]]; do
    if [[ $rest =~ $piece ]]; then
      word+=${BASH_REMATCH[2]}${BASH_REMATCH[3]}${BASH_REMATCH[4]}
      rest=${rest:${#BASH_REMATCH[0]}}
      begun=true
      continue
    fi
    [[ $rest == [[:space:]]* ]] || return 1
    $begun && words+=("$word")
    rest=${rest:1} word='' begun=false
  done
  ! $begun || words+=("$word")
}

# bare_value TEXT: without the spaces and quotes around it, and the comment after it.
bare_value() {
  local quoted="^\s*(\"([^\"]*)\"|'([^']*)')\s*(#.*)?$" spaced='^\s*(.*\S)?'
  local commented="^((\"[^\"]*\"|'[^']*'|[^\"'#]|[^\"'[:space:]]#+)*)\s#"
  if [[ $1 =~ $quoted ]]; then
    printf %s "${BASH_REMATCH[2]}${BASH_REMATCH[3]}"
    return
  fi
  [[ $1 =~ $commented ]] && set -- "${BASH_REMATCH[1]}"
  [[ $1 =~ $spaced ]] && printf %s "${BASH_REMATCH[1]}"
}

# set_one KEY VALUE
set_one() {
  local valid='.*'
  case $1 in
    *_seconds) valid='[1-9][0-9]{0,5}' ;;
    on_*) valid='log|fail' && set -- "$1" "${2,,}" ;;
    # Slurm's lists, such as gpu[01-16] or a,b, would match no node and so turn the hooks off. So
    # would a word processor's quotes and dashes.
    nodes) valid='[^,]+' && [[ $2 =~ \[[^]]*[0-9]{2}|[^[:print:][:blank:]] ]] && return 1 ;;
    path | reports | slurm_gpus) valid='.+' ;;
  esac
  case $1 in
    nodes | *options | spare_folders) split_words "$2" || return 1 ;;
  esac
  [[ -n ${settings[$1]+known} && $2 =~ ^($valid)$ ]] && settings[$1]=$2
}

# The file is read, never run. Dropping these bytes makes UTF-16 read like plain text.
read_settings() {
  local file=$1 text line number=0 setting='^\s*(\w+)\s*=(.*)$' comment='^\s*(#|$)' key
  if ! text=$(tr -d '\000\376\377' 2>/dev/null <"$file"); then
    note_mistake "cannot read $file"
    return
  fi
  text=${text//$'\r\n'/$'\n'}
  text=${text//$'\r'/$'\n'}
  text=${text//$'\xc2\xa0'/ } # no-break spaces, as in text copied from a web page
  text=${text#$'\xef\xbb\xbf'}$'\n'
  while [[ -n $text ]]; do
    line=${text%%$'\n'*} text=${text#*$'\n'} number=$((number + 1))
    [[ $line =~ $comment ]] && continue
    if [[ $line =~ $setting ]]; then
      key=${BASH_REMATCH[1],,}
      set_one "$key" "$(bare_value "${BASH_REMATCH[2]}")" && continue
    fi
    note_mistake "unknown setting or bad value in $file, line $number: $line"
  done
}

load_settings() {
  local file=${GPUQUAL_HOOKS_CONF:-/etc/gpuqual/hooks.conf}
  local prefix=${BASH_SOURCE[0]%/share/gpuqual/*} installed=gpuqual
  [[ -e $file || -n ${GPUQUAL_HOOKS_CONF-} ]] && read_settings "$file"
  PATH=${settings[path]}:$PATH
  [[ -x $prefix/bin/gpuqual ]] && installed=$prefix/bin/gpuqual
  if [[ -n ${settings[program]} && ! -x $(type -P -- "${settings[program]}") ]]; then
    note_mistake "the program of hooks.conf cannot be run: ${settings[program]}"
    settings[program]=''
  fi
  settings[program]=${settings[program]:-$installed}
}

# Any of the node's names counts, in any letter case. Domains count only if both sides have one.
is_among_nodes() {
  local name pattern own found=false
  split_words "${settings[nodes],,}"
  for name in "${SLURMD_NODENAME-}" "${NODE_NAME-}" "$HOSTNAME"; do
    for pattern in "${words[@]}"; do
      own=${name,,}
      [[ $own == *.* && $pattern == *.* ]] || own=${own%%.*} pattern=${pattern%%.*}
      # shellcheck disable=SC2053  # it is a pattern
      [[ -n $own && $own == $pattern ]] || continue
      found=true
      [[ $pattern == '*' ]] || node_is_named=true
    done
  done
  $found
}
