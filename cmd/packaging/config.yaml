# Each key is a flag of "cfy-go serve". OS_* and PG* variables go in /etc/cfy-go/environment.
data-dir: /var/lib/cfy-go

# Off loopback the API is served with TLS.
listen: 127.0.0.1:8470
# tls-name: [cfy.example.com]

# This machine's address, as agents and guests see it.
# advertise: 10.0.0.5

# metrics-listen: 127.0.0.1:9470
# log-format: json

# Nothing is deleted unless these are set.
# keep-events: 30d
# keep-executions: 365d
# keep-audit: 365d
