# RUN is a command that test-cloud runs each test binary under, to reach a cloud.
RUN ?=
# CONFORMANCE is a folder of answers recorded from Cloudify and Heat.
CONFORMANCE ?= ../shared/conformance
# SHOWCASE is a folder of public blueprints, which test-cloud runs if it is there.
SHOWCASE ?= ../shared/showcase
# WAGONS is a folder of Cloudify's own plugins, for test-plugins.
WAGONS ?=
# SEED fixes what the property tests draw, so that a run can be repeated. soak draws anew each time.
SEED ?= 1
# SEEDS is how many random scenarios soak plays, and BENCH which benchmarks run.
SEEDS ?= 10000
BENCH ?= .
# TAGS=cluster has soak and bench use PostgreSQL too.
TAGS ?=
# PLATFORMS are those that dist builds for.
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64

export CGO_ENABLED = 0
export CFY_GO_TEST_SHOWCASE = $(realpath $(SHOWCASE))

.PHONY: build agents dist test-dist demo manual lint conformance soak bench bench-cloud bench-heat bench-heat-api
.PHONY: test test-browser test-cluster test-cfy test-cloud test-parity test-plugins

build:
	go build -trimpath -ldflags='-s -w' -o bin/ ./cmd/...

agents:
	for cpu in amd64 arm64; do \
		GOOS=linux GOARCH=$$cpu go build -trimpath -ldflags='-s -w' -o bin/cfy-agent-linux-$$cpu ./cmd/cfy-agent || exit; \
	done

dist:
	sh cmd/packaging/dist.sh $(PLATFORMS)

test-dist: PLATFORMS = linux/$(shell go env GOARCH)
test-dist: dist
	sh cmd/packaging/check.sh

demo: build
	sh blueprints/hello/demo.sh bin/cfy-go

# manual rewrites the pages of docs/reference from the code.
manual:
	go test -count=1 -run '^TestTheManualLists' ./cmd/cfygo ./plugins/heat -rewrite-manual

test test-cluster: export RAPID_SEED = $(SEED)

test:
	go test -timeout 20m ./...

# test-browser needs Chromium or Chrome. SCREENSHOTS is a folder for pictures of the console.
# Its tests mostly wait for a page to refresh, so more of them run at once than a small machine has cores.
test-browser:
	go test -tags browser -count=1 -parallel 4 -timeout 20m ./internal/api/console $(if $(SCREENSHOTS),-screenshots $(abspath $(SCREENSHOTS)))

test-cluster:
	go test -tags cluster -count=1 -p 1 ./internal/store/... ./internal/simulation -rapid.checks=30
	go test -tags cluster -count=1 ./cmd/cfygo -run '^TestCluster$$'

# test-cfy runs whatever cfy is on PATH against the daemon.
test-cfy:
	CFY_GO_TEST_CFY=1 go test -count=1 -timeout 30m -run TestCfy ./cmd/cfygo

# go test runs each binary in its package's folder, so a relative RUN is made absolute.
RUNNER = $(if $(findstring /,$(firstword $(RUN))),$(abspath $(firstword $(RUN))),$(firstword $(RUN))) $(wordlist 2,99,$(RUN))

CLOUD_TEST = go test -tags cloud -count=1 -p 1 -timeout 2h $(if $(RUN),-exec "$(RUNNER)")
PARITY = '^(TestCloudSurvival|TestSequences)$$'

test-cloud:
	$(CLOUD_TEST) -run '^TestCloud' -skip $(PARITY) ./cmd/cfygo
	$(CLOUD_TEST) ./plugins/openstack ./plugins/kubernetes ./plugins/heat/origin

# test-parity runs each update under the cloud's Heat and under cfy-go, which takes an hour or more.
test-parity:
	$(CLOUD_TEST) -run $(PARITY) ./cmd/cfygo ./internal/parity

# Those plugins name real hosts, so RUN should leave them no way out.
test-plugins:
	@test -d '$(WAGONS)' || { echo 'WAGONS must name a folder: see docs/testing.md'; exit 1; }
	CFY_GO_TEST_WAGONS=$(abspath $(WAGONS)) $(CLOUD_TEST) -run '^TestUpstreamPlugins$$' ./cmd/cfygo

lint:
	go vet -tags browser,cloud,cluster ./...
	golangci-lint run ./...

conformance: build
	$(CONFORMANCE)/cloudify/check bin/cfy-go
	$(CONFORMANCE)/heat/check bin/cfy-go
	CFY_GO_ORDER_SCENARIOS=$(abspath $(CONFORMANCE))/cloudify/order go test -count=1 -run TestRecordedOrder ./workflow

soak:
	go test -tags '$(TAGS)' -timeout 6h -v ./internal/simulation -sweep.stride=1 -rapid.checks=$(SEEDS)

# LAB is a folder with a local OpenStack, and the templates that time its Heat and its bare API.
LAB ?= ../shared/lab
# ROUNDS is how often each is timed.
ROUNDS ?= 5
BENCH_STACK = go test -tags cloud -exec '$(abspath $(LAB))/lab exec' -run '^$$' -bench Stack -benchtime $(ROUNDS)x \
	-timeout 1h ./internal/bench

# bench-cloud times ten servers, with the bare API and with cfy-go in turn.
bench-cloud:
	CFY_GO_BENCH_TEMPLATE=$(abspath $(LAB))/bench/servers-10.yaml \
		CFY_GO_BENCH_FLOOR='BENCH_RUNS=1 $(abspath $(LAB))/lab floor' $(BENCH_STACK)

# bench-heat times Heat on those servers, and both on a chain of 100 resources.
bench-heat:
	$(LAB)/lab bench servers-10 chain-100
	CFY_GO_BENCH_TEMPLATE=$(abspath $(LAB))/bench/chain-100.yaml $(BENCH_STACK)

# bench-heat-api sends the same requests to Heat's API and to ours. Heat takes about an hour over them.
bench-heat-api:
	CFY_GO_BENCH_HEAT='heat[.]cmd[.](engine|api) ' go test -tags cloud -exec '$(abspath $(LAB))/lab exec' -run '^$$' \
		-bench HeatAPI -benchtime 1x -timeout 4h -v ./internal/bench

bench:
	go test -tags '$(TAGS)' -run '^$$' -bench '$(BENCH)' -benchtime 5x -timeout 1h ./internal/bench
	go test -run '^$$' -bench '$(BENCH)' -benchmem -timeout 1h -p 1 $$(go list ./... | grep -v /internal/bench)
