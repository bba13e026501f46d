FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN make build agents

# Blueprints' local scripts need a shell, and many need Python.
FROM debian:stable-slim
RUN apt-get update \
	&& apt-get install -y --no-install-recommends ca-certificates curl python3 tini \
	&& rm -rf /var/lib/apt/lists/* \
	&& useradd --uid 10001 --user-group --home-dir /var/lib/cfy-go cfy-go \
	&& install -d -m 700 -o cfy-go -g cfy-go /var/lib/cfy-go \
	&& mkdir /etc/cfy-go \
	&& printf 'data-dir: /var/lib/cfy-go\nlisten: 0.0.0.0:8470\n' >/etc/cfy-go/config.yaml
COPY --from=build /src/bin/cfy-go /src/bin/cfy-agent-linux-* /usr/local/bin/
USER 10001
ENV CFY_GO_CONFIG=/etc/cfy-go/config.yaml
VOLUME /var/lib/cfy-go
WORKDIR /var/lib/cfy-go
# The API, the agents' bus, their download, and templates' signals.
EXPOSE 8470 5671 53333 8000
HEALTHCHECK CMD curl -fsS --cacert ca.crt "$(cat daemon.url)/api/v3.1/ok"
# tini reaps what scripts leave behind.
ENTRYPOINT ["tini", "--", "cfy-go"]
CMD ["serve"]
