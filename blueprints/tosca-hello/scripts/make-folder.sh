#!/bin/sh
set -eu
folder=$(mktemp -d)
echo "The site is in $folder"
