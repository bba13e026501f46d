#!/bin/sh
# Keeps one core busy for as long as a file exists in the agent's folder.
set -eu
touch busy
sh -c 'while [ -e busy ]; do :; done' "$name" &
