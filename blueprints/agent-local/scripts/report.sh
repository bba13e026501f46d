#!/bin/sh
set -eu
ctx instance runtime-properties report "the agent on $(uname -sm) $MOTTO"
