#!/bin/sh
set -eu
rm -r -- "$path"
