import { quote } from "./quote.ts";

// A guard is a process that stands beside a running command, and ends it and all that it started when Stemform asks,
// when Stemform has gone, or when a later try of the same run sends it SIGUSR2. Its arguments hold the run's key, and it
// lives as long as anything of the try does. So a later try finds it with no file that a script could have removed.

const STOPPING = `
# The live processes that are, descend from, or share the group or session of $2, or of $1's children but $3.
sf_family() {
  if [ -r /proc/$$/stat ]; then cat /proc/[0-9]*/stat | sed 's/ (.*) / /'
  else ps -A -o pid= -o state= -o ppid= -o pgid=; fi 2>/dev/null |
  awk -v parent="$1" -v roots=" $2 " -v spare=" $3 " '
    $2 !~ /^Z/ { up[$1] = $3; group[$1] = $4; session[$1] = $5 }
    END {
      n = split(roots, list, " "); for (i = 1; i <= n; i++) found[list[i]] = 1
      for (p in up) if (parent != "" && up[p] == parent && !index(spare, " " p " ")) found[p] = 1
      do {
        more = 0
        for (p in up) if (!(p in found) && (up[p] in found || group[p] in found || session[p] in found)) more = found[p] = 1
      } while (more)
      for (p in up) if (p in found) printf "%s ", p
    }'
}
sf_nap() { sleep 0.05 2>/dev/null || sleep 1; }
# Leaves in sf_left the processes that had to be killed.
sf_stop() {
  sf_all=$(sf_family "$@") sf_n=0
  sf_left=$sf_all
  [ -z "$sf_left" ] || kill -s TERM $sf_left
  while [ -n "$sf_left" ] && [ $sf_n -lt 25 ]; do
    sf_nap; sf_left=$(sf_family "" "$sf_all $sf_left"); sf_n=$((sf_n + 1))
  done
  [ -z "$sf_left" ] || kill -s KILL $sf_left
} 2>/dev/null
# Becomes a guard for the run $1, which calls the rest. The code travels unseen, or \`pkill -f sleep\` would match it.
sf_become() {
  export sf_code
  sf_name=stemform-guard-$1; shift
  exec /bin/sh -c 'eval "$sf_code"; "$@"' $sf_name "$@"
}
`;

const GUARDING = `
sf_guard() {
  trap '' HUP TERM
  sf_key=$1 sf_stay=$2 sf_root=$3
  trap sf_end USR2
  if read -r sf_line; then [ "$sf_line" != : ] || exit
  elif [ -n "$sf_stay" ]; then
    sf_pid=\${sf_root:-$sf_shell}
    while case " $(sf_family "" $sf_pid)" in *" $sf_pid "*) ;; *) exit ;; esac; do sleep 1; done
  fi
  sf_end
}
sf_end() {
  trap '' USR2
  kill -s USR1 $sf_shell
  sf_nap
  sf_stop $sf_shell "$sf_root" "$sf_relays $$"
  kill -0 $sf_shell || [ -z "$sf_dir" ] || rm -rf "$sf_dir"
  [ -z "$sf_left" ] || { (sf_become "$sf_key" sf_await $sf_left) & sf_nap; }
  exit
}
# For processes that could not be killed, such as those that a script started with sudo.
sf_await() {
  trap - TERM
  cd /
  while sf_nap; set -- $(sf_family "" "$*"); [ $# != 0 ]; do sleep 1; done
}
`;

export const withoutComments = (code: string): string => code.replace(/^ *(#.*\n)?/gm, "");

/** For the library of a kept shell. */
export const GUARD_FUNCTIONS = `
sf_code=${quote(withoutComments(STOPPING + GUARDING))}
eval "$sf_code"
# Guards the next foreground command of the run $1, or else the process $3. With $2, it may outlive the connection.
sf_watch() {
  sf_stopping=
  (export sf_shell=$$ sf_relays sf_dir; sf_become "$1" sf_guard "$1" "$2" "$3") <&3 >/dev/null 2>&1 3<&- 6>&- 7>&- &
  sf_watcher=$!
}
trap sf_stopping=1 USR1
sf_unwatch() { [ -n "$sf_stopping" ] || kill -s KILL $sf_watcher; wait $sf_watcher; } 2>/dev/null
# The processes whose arguments match $1, which must not match itself.
sf_matching() {
  if [ -r /proc/$$/cmdline ]; then grep -l "$1" /proc/[0-9]*/cmdline | cut -d/ -f3
  else ps -A -ww -o pid= -o args= | awk -v wanted="$1" '$0 ~ wanted { print $1 }'; fi
}
# Asks the guards of the run $1 to end their commands, and tells which there were.
sf_earlier() {
  # Without its folder, a try that has yet to reach its commands cannot start them.
  for sf_in in "\${TMPDIR:-/tmp}" /var/tmp "$sf_home"; do
    for sf_file in "$sf_in"/.stemform-$1-*; do [ -h "$sf_file" ] || [ ! -O "$sf_file" ] || rm -rf "$sf_file"; done
  done
  set -- $(sf_matching "stemform-guar[d]-$1")
  [ $# = 0 ] || { kill -s USR2 "$@"; sf_say earlier "$@"; }
} 2>/dev/null
`;
