#!/bin/sh
set -eu
folder=$(ctx instance runtime-properties get folder '')
if [ -n "$folder" ]; then
	rm -rf "$folder"
	ctx instance runtime-properties pop folder >/dev/null
fi
