/** The shell functions that upload files and read them back. */
export const FILE_FUNCTIONS = `
sf_stat() {
  sf_gnu=$1 sf_bsd=$2; shift 2
  stat -L -c "$sf_gnu" "$@" 2>/dev/null || stat -L -f "$sf_bsd" "$@"
}
sf_hash() {
  if command -v sha256sum >/dev/null; then sha256sum "$@"
  elif command -v shasum >/dev/null; then shasum -a 256 "$@"
  else openssl dgst -sha256 -r "$@"; fi
}
sf_facts() {
  sf_kinds=
  for sf_file do
    shift
    if [ -e "$sf_file" ]; then set -- "$@" "$sf_file"; fi
    if [ -f "$sf_file" ] && [ -r "$sf_file" ]; then sf_kinds=\${sf_kinds}f
    elif [ -e "$sf_file" ]; then sf_kinds=\${sf_kinds}o
    else sf_kinds=\${sf_kinds}-; fi
  done
  sf_say facts $sf_kinds
  [ $# = 0 ] || sf_stat 'stat %a %U:%G' 'stat %Mp%Lp %Su:%Sg' "$@"
  for sf_file do
    shift
    if [ -f "$sf_file" ] && [ -r "$sf_file" ]; then set -- "$@" "$sf_file"; fi
  done
  [ $# = 0 ] || sf_hash "$@"
  sf_say end
}
# Starts a file beside $1. It is private until it is complete, unless it is to have the default mode anyway.
sf_open() {
  sf_to=$1 sf_was=
  if [ -e "$1" ]; then
    [ -f "$1" ] || { echo "it is a folder or a device, not a file" >&2; return 1; }
    [ ! -h "$1" ] || sf_to=$(readlink -f "$1") || return
    sf_was=$(sf_stat '%a %u:%g' '%Mp%Lp %u:%g' "$sf_to") || return
  fi
  [ -d "\${sf_to%/*}/" ] || mkdir -p "\${sf_to%/*}" || return
  sf_tmp=\${sf_to%/*}/.stemform-$sf_tag
  [ -z "$sf_was$2" ] || umask 077
  sf_create "$sf_tmp"
}
# Arguments: the upload's number, its mode, owner and group.
sf_close() {
  sf_ids=\${sf_was#* }
  sf_user=\${3:-\${sf_ids%:*}} sf_group=\${4:-\${sf_ids#*:}} sf_mode=\${2:-\${sf_was% *}}
  [ -z "$sf_user$sf_group" ] || chown -- "$sf_user\${sf_group:+:$sf_group}" "$sf_tmp" || return
  [ -z "$sf_mode" ] || chmod -- "$sf_mode" "$sf_tmp" || return
  mv -f "$sf_tmp" "$sf_to" || return
  sf_tmp=
  sf_say uploaded $1 \${sf_was:+existed}
}
sf_folder() {
  [ -d "$1" ] || mkdir -p \${2:+-m "$2"} "$1" || return
  [ -z "$3$4" ] || chown -- "$3\${4:+:$4}" "$1" || return
  [ -z "$2" ] || chmod -- "$2" "$1"
}
`;
