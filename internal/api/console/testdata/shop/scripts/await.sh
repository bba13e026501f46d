#!/bin/sh
[ -e "$gate" ] || ctx retry-operation "the volume is not attached yet" @1
