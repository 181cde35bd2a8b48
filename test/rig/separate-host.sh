#!/bin/sh
# The first process of a separate host. It runs in new namespaces, builds a root in $1/root and moves into it.
# Closing its input is a power cut. Exit status 75 asks the rig to start it again.
set -eu
[ $$ = 1 ] || { echo "this must be the first process of a new PID namespace" >&2; exit 1; }
PATH=/usr/sbin:/usr/bin:/sbin:/bin
disk=$1 root=$1/root

mount --bind "$root" "$root"
cd "$root"
mkdir -p dev home mnt opt proc root run srv tmp var/lib var/log var/tmp .old
chmod 1777 tmp var/tmp
ln -sfn /run var/run
for folder in etc usr bin sbin lib lib64; do
  if [ -h /$folder ]; then
    ln -sfn "$(readlink /$folder)" $folder
  elif [ -d /$folder ]; then
    mkdir -p $folder "$disk/changes/$folder" "$disk/work/$folder"
    mount -t overlay -o "lowerdir=/$folder,upperdir=$disk/changes/$folder,workdir=$disk/work/$folder" overlay $folder
  fi
done
mount -t proc proc proc
mount -t tmpfs -o mode=755 tmpfs run
mount -t tmpfs -o mode=755 tmpfs dev
mkdir run/sshd dev/pts dev/shm
chmod 1777 dev/shm
cp -a /dev/null /dev/zero /dev/full /dev/random /dev/urandom /dev/tty dev/
mount -t devpts -o newinstance,ptmxmode=666,mode=620,gid=5 devpts dev/pts
ln -s pts/ptmx dev/ptmx
ln -s /proc/self/fd dev/fd
ln -s fd/0 dev/stdin
ln -s fd/1 dev/stdout
ln -s fd/2 dev/stderr
pivot_root . .old
cd /
umount -l /.old
rmdir /.old

sh -eu /var/lib/rig/boot </dev/null >&2

trap 'exit 75' USR1
exec 3<&0
cat <&3 >/dev/null &
echo up
# Waiting also reaps the orphans, as an init does.
wait $!
