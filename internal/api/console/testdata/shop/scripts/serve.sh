#!/bin/sh
set -eu
ctx logger info "$banner"
ctx instance runtime-properties banner "$banner"
ctx instance runtime-properties tier "$tier"
