#!/bin/sh
folder=/var/lib/heat-cfntools log=/var/log/heat-provision.log
(umask 077 && : >>$log)
$folder/cfn-userdata >>$log 2>&1
status=$?
cat $log
[ $status = 0 ] && date >$folder/provision-finished
exit $status
