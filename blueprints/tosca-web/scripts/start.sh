#!/bin/sh
systemctl enable --now "$name"
