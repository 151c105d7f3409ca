LINT := go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

# The end-to-end tests that run on PostgreSQL too: those of the gateway, which do not look into the home folder.
GATEWAY_FILES := access approvals chat endpoint grants oauth_refresh oauth_users relay switches users
GATEWAY_TESTS = $(shell sed -n 's/^func \(Test[A-Za-z0-9]*\).*/\1/p' $(GATEWAY_FILES:%=e2e/%_test.go) | paste -s -d '|' -)

.PHONY: bench build dist fuzz soak test test-race lint generate check-generated cross

build:
	go build -o bin/console ./cmd/console

# The end-to-end tests build the binary themselves, which go test's cache cannot see.
test:
	@scripts/test-setup
	go test -race $$(go list ./... | grep -v '/e2e$$')
	TEST_DATABASE=postgres go test -race ./store ./internal/auth ./internal/oauth ./web
	go test -count=1 -timeout 45m ./e2e
	TEST_DATABASE=postgres go test -count=1 -timeout 30m ./e2e -run '^($(GATEWAY_TESTS))$$'

# The end-to-end tests again, on a binary built with the race detector.
test-race:
	@scripts/test-setup
	go test -count=1 -race -timeout 60m ./e2e

# docs/testing.md describes both.
SOAK ?= 10m
soak:
	SOAK=$(SOAK) go test -count=1 -timeout 0 -v ./e2e -run '^Test(Soak|HeavyLimit)'

FUZZTIME ?= 30s
fuzz:
	scripts/fuzz $(FUZZTIME) '$(FUZZ)'

bench: build
	go build -o bin/bench ./bench
	bin/bench $(ARGS)

lint:
	go vet ./...
	$(LINT) run --timeout 20m ./...

generate:
	go tool templ generate -path views
	go mod tidy

check-generated: generate
	git diff --exit-code -- views go.mod go.sum
	test -z "$$(git ls-files --others --exclude-standard views)"

cross:
	for system in linux darwin windows; do CGO_ENABLED=0 GOOS=$$system go build -o /dev/null ./cmd/console || exit; done

# TARGETS="linux/amd64 darwin/arm64" builds only those, and VERSION=1.2.0 names the release.
dist:
	packaging/dist
