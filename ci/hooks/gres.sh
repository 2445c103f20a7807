# shellcheck shell=bash
# What Slurm's gres.conf says of this node's GPUs, for the prolog. The file is read, never run, and a
# prolog must not call Slurm's commands.
# shellcheck disable=SC2034,SC2154  # the prolog reads these variables; settings.sh sets node_name

gres_autodetect='' # in lower case
gres_files=()      # of the GPUs that it lists

# expand_list TEXT: a name a line for one of Slurm's lists, such as gpu[01-03,07],login1
expand_list() {
  local rest=$1 item='^(([^],[]|\[[^]]*\])+),?(.*)$' name
  while [[ $rest =~ $item ]]; do
    name=${BASH_REMATCH[1]} rest=${BASH_REMATCH[3]}
    expand_ranges "$name"
  done
}

expand_ranges() {
  local brackets='^([^[]*)\[([0-9,-]+)\](.*)$' bounds='^([0-9]{1,9})(-([0-9]{1,9}))?$'
  local head ranges tail range first last number name
  if [[ ! $1 =~ $brackets ]]; then
    printf '%s\n' "$1"
    return
  fi
  head=${BASH_REMATCH[1]} ranges=${BASH_REMATCH[2]} tail=${BASH_REMATCH[3]}
  for range in ${ranges//,/ }; do
    [[ $range =~ $bounds ]] || continue
    first=${BASH_REMATCH[1]} last=${BASH_REMATCH[3]:-${BASH_REMATCH[1]}}
    ((10#$last - 10#$first < 100000)) || continue
    for ((number = 10#$first; number <= 10#$last; number++)); do
      printf -v name '%s%0*d%s' "$head" "${#first}" "$number" "$tail"
      if [[ $tail == *\[* ]]; then expand_ranges "$name"; else printf '%s\n' "$name"; fi
    done
  done
}

# gres_value LINE KEY: into `value`, without its quotes. False if the line lacks the key.
gres_value() {
  local pair="(^|\s)$2\s*=\s*(\"([^\"]*)\"|(\S*))" start
  [[ ${1,,} =~ $pair ]] || return 1
  # The key may be in any letter case, and the value keeps its own.
  start=${1,,} start=${start%%"${BASH_REMATCH[0]}"*}
  value=${1:${#start}:${#BASH_REMATCH[0]}}
  value=${value#*=} value=${value//[\"[:space:]]/}
}

# gres_lines FILE DEPTH: without comments, with continued lines joined and included files in place.
gres_lines() {
  local line held='' include='^\s*[Ii][Nn][Cc][Ll][Uu][Dd][Ee]\s+"?([^"]*[^"[:space:]])' file
  while IFS= read -r line || [[ -n $line ]]; do
    line=${line%$'\r'} line=${line#$'\xef\xbb\xbf'} line=$held${line%%#*} held=''
    if [[ $line =~ ^(.*)\\[[:space:]]*$ ]]; then
      held=${BASH_REMATCH[1]}
    elif [[ $line =~ $include ]]; then
      file=${BASH_REMATCH[1]}
      [[ $file == /* ]] || file=${1%/*}/$file
      (($2 < 8)) && gres_lines "$file" $(($2 + 1))
    else
      printf '%s\n' "$line"
    fi
  done 2>/dev/null <"$1"
}

# It lies beside slurm.conf. A node without files of its own keeps the controller's in /run.
find_gres_conf() {
  local folder folders=(/run/slurm/conf /etc/slurm /etc/slurm-llnl /usr/local/etc)
  [[ ${SLURM_CONF-} == /* ]] && folders=("${SLURM_CONF%/*}")
  for folder in "${folders[@]}"; do
    [[ -f $folder/gres.conf ]] && printf %s "$folder/gres.conf" && return
  done
}

# A line that names this node overrides the AutoDetect of all nodes.
read_gres_conf() {
  local line value of_all='' of_node='' is_named
  while IFS= read -r line; do
    is_named=false
    if gres_value "$line" nodename; then
      [[ $'\n'$(expand_list "${value,,}")$'\n' == *$'\n'"${node_name,,}"$'\n'* ]] || continue
      is_named=true
    fi
    if gres_value "$line" autodetect; then
      if $is_named || [[ ${line,,} =~ (^|[[:space:]])name[[:space:]]*= ]]; then
        of_node=${value,,}
      else
        of_all=${value,,}
      fi
    fi
    { gres_value "$line" name && [[ ${value,,} == gpu ]]; } || continue
    if gres_value "$line" 'files?'; then
      mapfile -t -O "${#gres_files[@]}" gres_files < <(expand_list "$value")
    elif gres_value "$line" multiplefiles; then # all of one GPU
      gres_files+=("$(expand_list "$value" | grep -m 1 renderD)")
    fi
  done < <(gres_lines "$(find_gres_conf)" 0)
  gres_autodetect=${of_node:-$of_all}
}
