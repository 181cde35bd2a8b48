#!/bin/bash
# Runs the ZooKeeper node in this folder as an ordinary user.
set -eu
cd "$(dirname "$0")"

java=(java -Xmx256m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -cp /usr/share/java/zookeeper.jar)
address=$(sed -n 's/^clientPortAddress=//p' zoo.cfg)
port=$(sed -n 's/^clientPort=//p' zoo.cfg)

# After a reboot the number may be another process's.
running() { [ -f pid ] && grep -qs QuorumPeerMain "/proc/$(cat pid)/cmdline"; }

case $1 in
  start)
    nohup "${java[@]}" org.apache.zookeeper.server.quorum.QuorumPeerMain zoo.cfg > log 2>&1 < /dev/null &
    echo $! > pid
    ;;
  stop)
    if running; then kill "$(cat pid)"; fi
    while running; do sleep 0.1; done
    rm -f pid
    ;;
  status)
    exec 3<> "/dev/tcp/$address/$port"
    echo srvr >&3
    cat <&3
    ;;
  client)
    shift
    "${java[@]}" org.apache.zookeeper.ZooKeeperMain -server "$address:$port" "$@" 2> >(grep -v ^SLF4J >&2)
    ;;
esac
