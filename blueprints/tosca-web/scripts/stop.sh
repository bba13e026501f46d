#!/bin/sh
systemctl disable --now "$name"
