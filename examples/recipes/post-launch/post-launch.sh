#!/bin/sh
echo "set up" >> "$HOME/post-launch.log"
