#!/bin/sh
set -eu
mkdir -p cluster/data
chmod 700 cluster/data
