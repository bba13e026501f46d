#!/bin/sh
test ! -e "$notes/broken"
