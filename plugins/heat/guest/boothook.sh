#!/bin/sh
# Templates call the tools by the paths that they have on AWS.
for name in cfn-init cfn-signal cfn-hup cfn-get-metadata cfn-push-stats; do
	if [ ! -e "/opt/aws/bin/$name" ] && tool=$(command -v "$name"); then
		mkdir -p /opt/aws/bin && ln -s "$tool" "/opt/aws/bin/$name"
	fi
done
exit 0
