#!/bin/sh
set -e
ctx operation name >>"$notes/runs"
echo >>"$notes/runs"
ctx instance runtime-properties edition "$edition"
rm -f "$notes/broken"
