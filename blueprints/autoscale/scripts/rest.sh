#!/bin/sh
rm -f busy
