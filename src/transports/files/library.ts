const READING = `
sf_describe() {
  if command -v stat >/dev/null; then
    stat -L -c 'stat %a %U:%G' "$@" 2>/dev/null || stat -L -f 'stat %Mp%Lp %Su:%Sg' "$@"
  else
    # Given several files, ls would sort them.
    for sf_file do
      sf_line=$(ls -ldL "$sf_file") && read -r sf_mode sf_links sf_user sf_group sf_line <<END && echo "stat $sf_mode $sf_user:$sf_group"
$sf_line
END
    done
  fi
}
sf_hash() {
  if command -v sha256sum >/dev/null; then sha256sum "$@"
  elif command -v shasum >/dev/null; then shasum -a 256 "$@"
  else openssl dgst -sha256 -r "$@"; fi
}
# Prints a letter for each path, as facts.ts lists them, then their modes and owners, then their hashes if $1 says so.
# The two lists refer to the paths by number, since each "set --" would copy them all.
sf_facts() {
  sf_hashing=$1 sf_kinds= sf_present= sf_readable= sf_n=0; shift
  for sf_file do
    sf_word=' "\${'$((sf_n += 1))'}"'
    if [ -f "$sf_file" ]; then [ -r "$sf_file" ] && sf_kind=fF sf_readable=$sf_readable$sf_word || sf_kind=uU
    elif [ ! -e "$sf_file" ]; then sf_kind=nN sf_word=
    elif [ -d "$sf_file" ]; then sf_kind=dD
    else sf_kind=oO; fi
    sf_present=$sf_present$sf_word
    [ -h "$sf_file" ] && sf_kinds=$sf_kinds\${sf_kind#?} || sf_kinds=$sf_kinds\${sf_kind%?}
  done
  sf_say facts $sf_kinds
  if [ $sf_hashing = no ] || [ -z "$sf_readable" ]; then [ -z "$sf_present" ] || eval "sf_describe $sf_present"
  # Doing both at once costs a process, which a few files do not repay.
  elif [ $# -lt 50 ]; then eval "sf_describe $sf_present; sf_hash $sf_readable"
  else eval "sf_hash $sf_readable | { sf_describe $sf_present; cat; }"; fi
  sf_say end
}
# A quicker "sf_facts hash" for paths that are all readable files or folders. Otherwise it prints nothing, and fails.
# Looking up an owner's name takes as long as hashing a small file, so a file like the one before is not described.
sf_plain_facts() (
  sf_text=$(stat -c %f:%u:%g "$@" 2>/dev/null) || exit
  sf_kinds= sf_present= sf_last= sf_n=0 sf_lines=$#
  for sf_word in $sf_text; do
    sf_n=$((sf_n + 1))
    case $sf_word in
      "$sf_last") sf_kinds=\${sf_kinds}s; continue ;;
      8???:*) sf_kinds=\${sf_kinds}f sf_last=$sf_word sf_lines=$((sf_lines + 1)) ;;
      4???:*) sf_kinds=\${sf_kinds}d ;;
      *) exit 1 ;;
    esac
    sf_present=$sf_present' "\${'$sf_n'}"'
  done
  sf_text=$(eval "sf_describe $sf_present"; sf_hash "$@" 2>/dev/null)
  # A file that cannot be read leaves the list a line short.
  set -f; IFS='
'
  set -- $sf_text; unset IFS
  [ $# = $sf_lines ] || exit
  sf_say facts $sf_kinds; printf '%s\\n' "$sf_text"; sf_say end
)
sf_many_facts() { sf_plain_facts "$@" || sf_facts hash "$@"; }
`;

const STAGING = `
# Makes $sf_tmp, a private folder for files that are to go into the folder $1. It is inside $1 if it can be: there new
# files inherit the right group, ACL and label, and can be renamed into place.
sf_stage() {
  sf_to=\${1%/}/
  if [ -n "$sf_stages" ]; then sf_in=$sf_to sf_tmp=$sf_to.stemform-$sf_tag; sf_pass_group; return; fi
  [ -d "$sf_to" ] || mkdir -p "$sf_to" || return
  for sf_in in "$sf_to" "\${TMPDIR:-/tmp}/" /var/tmp/ "$sf_home/"; do
    sf_tmp=$sf_in.stemform-$sf_tag
    if sf_why=$(LC_ALL=C exec mkdir -m 700 "$sf_tmp" 2>&1); then
      sf_pass_group
      return
    fi
    [ "$sf_in" != "$sf_to" ] || sf_refusal=\${sf_why##*: }
    case $sf_why in *"No space"* | *"uota exceeded"*) break ;; esac
  done
  sf_tmp=
  echo "$sf_refusal" >&2
  return 1
}
sf_pass_group() { [ ! -g "$sf_in" ] || [ -g "$sf_tmp" ] || chmod g+s "$sf_tmp"; }
sf_unstage() { { [ -n "$sf_stages" ] || rm -rf "$sf_tmp"; } && sf_tmp=; }
# Makes the next stages with one process. $1 lists them as shell words. If that fails, each is made in its turn.
sf_stage_all() { sf_stages=$1; eval "mkdir -m 700 $1" 2>/dev/null || sf_unstage_all 2>/dev/null || :; }
sf_unstage_all() { set -- "$sf_stages"; sf_stages=; [ -z "$1" ] || eval "rm -rf $1"; }
sf_can_create() { [ "$sf_in" = "$sf_to" ] || { echo "$sf_refusal" >&2; return 1; }; }
# Stages for the file that the link $1 leads to, whose name is then $sf_name.
sf_stage_through() {
  sf_file=$1 sf_n=0
  while [ -h "$sf_file" ]; do
    [ $((sf_n += 1)) -lt 40 ] || { echo "its links lead in a circle" >&2; return 1; }
    sf_name=$(readlink "$sf_file") || return
    case $sf_name in /*) sf_file=$sf_name ;; *) sf_file=\${sf_file%/*}/$sf_name ;; esac
  done
  sf_name=\${sf_file##*/}
  sf_stage "\${sf_file%/*}"
}
sf_look_for_tar() {
  case $(exec tar --version 2>/dev/null) in *"GNU tar"* | *busybox*) ;; *) return 0 ;; esac
  ! stat -c %s / >/dev/null 2>&1 || sf_say tar
}
# Unpacks the next $1 bytes of input in the stage. They are two archives, of which the first has $2 bytes.
# They go to a file first: tar reads more slowly than a fast link delivers, and OpenSSH copies all that it holds back
# each time more arrives. That file also shows what mode a new file gets there, by the umask or by a default ACL.
sf_untar() {
  sf_file=$sf_tmp/.stemform-$sf_tag.tar
  true >"$sf_file" || return
  sf_take "$sf_file" $1
  sf_n=$(exec stat -c %s:%a "$sf_file") && [ \${sf_n%:*} = $1 ] || { echo "the transfer was cut short" >&2; sf_broken; }
  sf_untar_both \${sf_n#*:} $2 && true >"$sf_file"
}
# Creating the files takes most of an upload's time, so two processes share it. $1 is the mode that they get.
sf_untar_both() (
  umask $((7 - $1 / 100))$((7 - $1 / 10 % 10))$((7 - $1 % 10))
  unset TAR_OPTIONS
  cd "$sf_tmp" || exit
  tar -xmof - --no-same-permissions <".stemform-$sf_tag.tar" &
  tail -c +$(($2 + 1)) ".stemform-$sf_tag.tar" | tar -xmof - --no-same-permissions
  sf_n=$?
  wait $! && exit $sf_n
)
# A pack holds many files one after another. Descriptor 5 reads it.
sf_open_pack() { command exec 5<"$sf_tmp/.stemform-$sf_tag" && rm "$sf_tmp/.stemform-$sf_tag"; }
sf_unpack() { sf_why=$(exec dd bs=$1 count=1 <&5 2>&1 >"$2") || { echo "\${sf_why%%
*}" >&2; return 1; }; }
`;

/** These take the names of staged files. `$sf_mode` and `$sf_owner` are what to set, and are empty to keep what is there. */
const INSTALLING = `
sf_set() {
  [ -z "$sf_owner" ] || chown -- "$sf_owner" "$@" || return
  [ -z "$sf_mode" ] || chmod -- "$sf_mode" "$@"
}
sf_add() { sf_can_create && (cd "$sf_tmp" && sf_set "$@" && exec mv -f -- "$@" "$sf_to"); }
# Renames entries of the working folder into the folder $1. A folder that another run has made meanwhile is filled.
sf_graft() (
  sf_into=$1; shift
  mv -n -- "$@" "$sf_into" 2>/dev/null
  for sf_name do
    if [ -d "./$sf_name" ] && [ -d "$sf_into$sf_name" ]; then
      (cd "./$sf_name" && sf_graft "$sf_into$sf_name/" * .[!.]* ..?*) || exit
    elif [ -e "./$sf_name" ]; then
      mv -f -- "$sf_name" "$sf_into" || exit
    fi
  done
)
sf_replace() {
  sf_swap "$@" 2>/dev/null && return
  sf_n=$#
  for sf_name do
    [ -e "$sf_tmp/$sf_name" ] || continue
    chmod u+rw "$sf_tmp/$sf_name" || return
    [ $sf_n -gt 1 ] && sf_swap "$sf_name" 2>/dev/null || sf_overwrite "$sf_to$sf_name" "$sf_tmp/$sf_name" || return
  done
}
# The files that are mounted somewhere, in any process's view, each by its path within its own file system.
sf_list_mounts() {
  echo .; cat /proc/[0-9]*/mountinfo 2>/dev/null | awk '$4 ~ /^\\/./ && !seen[$4]++ { gsub(/\\\\040/, " ", $4); print $4 }'
}
sf_is_mounted() {
  case $sf_mounts in *"/$1"*) ;; *) return 1 ;; esac
  sf_file=$(cd -P "$sf_to" && echo "\${PWD%/}")/$1
  while IFS= read -r sf_line; do
    case $sf_file in *"$sf_line") return ;; esac
    case $sf_line in *"$sf_file") return ;; esac
  done <<END
$sf_mounts
END
  return 1
}
sf_outline() (
  cd "$1" && shift && ls -dlnq -- "$@" | awk '{ print $1, $2, $3, $4 }'
  lsattr -d -- "$@" | awk '{ gsub(/[-eN]/, "", $1); print $1 }'
)
# Renames over the old files, but only if the new ones can be made to differ in nothing but content. That takes GNU cp.
# It says nothing when it cannot give a file away, and knows nothing of hard links and flags, so its work is checked.
sf_swap() {
  [ "$sf_in" = "$sf_to" ] || return
  case \${sf_cp:=$(cp --version || echo other)} in *"GNU coreutils"*) ;; *) return 1 ;; esac
  # Listing the mounts takes as long as the copy, so the first swap does both at once.
  if [ -n "$sf_mounts" ]; then sf_copy_attributes "$@"
  else sf_mounts=$(sf_list_mounts & sf_copy_attributes "$@"); fi || return
  for sf_each do ! sf_is_mounted "$sf_each" || return; done
  sf_add "$@"
}
sf_copy_attributes() {
  (cd "$sf_to" && exec cp --attributes-only --preserve=mode,ownership,xattr -- "$@" "$sf_tmp") &&
    [ "$(sf_outline "$sf_to" "$@")" = "$(sf_outline "$sf_tmp" "$@")" ]
}
# Writes the content of $2 into the file $1, whose mode is $sf_was. If that fails halfway, the old content is put back.
sf_overwrite() {
  # A user cannot take over another's file, but may replace it in a folder that is theirs to write.
  if ! sf_why=$(sf_set "$1" 2>&1); then
    [ -n "$sf_owner" ] && sf_add "\${2##*/}" 2>/dev/null || { echo "$sf_why" >&2; return 1; }
    return
  fi
  [ -w "$1" ] || chmod u+w "$1" 2>/dev/null
  sf_backup=$sf_tmp/.stemform-$sf_tag
  if ! sf_why=$(exec 2>&1; true >>"$1"); then
    sf_restore "$1"
    sf_rename_over "$@"
  elif [ -r "$1" ] && ! cat "$1" >"$sf_backup"; then
    sf_restore "$1"; return 1
  elif ! cat "$2" >"$1"; then
    [ ! -r "$1" ] || cat "$sf_backup" >"$1"
    sf_restore "$1"; return 1
  else
    sf_restore "$1"
  fi
}
# Writing may clear a set-id bit. Somebody else's file cannot be given a mode, and has needed none.
sf_restore() { case \${sf_mode:-$sf_was} in 0[67]*) ;; *) chmod -- "\${sf_mode:-$sf_was}" "$1" 2>/dev/null || : ;; esac; }
# A program that is running cannot be written to, so only a new file can take its place.
sf_rename_over() {
  case $sf_why in *[Bb]usy*) sf_can_create || return ;; *) echo "\${sf_why##*: }" >&2; return 1 ;; esac
  set -- "$1" "$2" $(ls -dln "$1" | awk 'NR == 1 { print $3 ":" $4 }')
  cp --attributes-only --preserve=mode,ownership,xattr "$1" "$2" 2>/dev/null
  chown "$3" "$2" && chmod -- "\${sf_mode:-$sf_was}" "$2" && mv -f "$2" "$1"
}
`;

const REMOVING = `
sf_remove() {
  rm -f "$@" 2>/dev/null && return
  sf_left=0
  for sf_each do sf_remove_one "$sf_each" || sf_left=1; done
  return $sf_left
}
sf_remove_one() {
  sf_in=$1
  until [ -e "$sf_in" ] || [ -h "$sf_in" ] || [ -z "$sf_in" ]; do sf_in=\${sf_in%/*}; done
  # The file is gone if a folder has taken its place, or a file has taken its folder's.
  if [ "$sf_in" = "$1" ]; then [ -h "$1" ] || [ ! -d "$1" ] || return 0; else [ ! -f "$sf_in" ] || return 0; fi
  # With mode = "preserve", an upload may itself have made the folder read-only.
  sf_in=\${1%/*}/
  if [ -f "$1" ] && [ ! -w "$sf_in" ] && chmod u+w "$sf_in" 2>/dev/null; then
    rm -f "$1"; sf_n=$?
    chmod u-w "$sf_in" && return $sf_n
  else rm -f "$1"; fi
}
# Removes the folder $1 if it holds nothing but folders.
sf_remove_empty() {
  [ -d "$1" ] && [ ! -h "$1" ] && [ -z "$(find "$1" ! -type d)" ] || return 0
  chmod -R u+w "$1" 2>/dev/null
  find "$1" -depth -type d -exec rmdir {} +
}
`;

/** The shell functions that upload files, read them back and remove them. */
export const FILE_FUNCTIONS = READING + STAGING + INSTALLING + REMOVING;
