# The default image holds trawl alone. For specs that render, build with --target browser.

FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH VERSION=dev
RUN CGO_ENABLED=0 GOARCH=$TARGETARCH go build -trimpath -ldflags "-s -w -X trawl/internal/cli.version=$VERSION" -o /out/trawl . \
    && mkdir /out/data

FROM debian:bookworm-slim AS browser
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates chromium tini && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 65532 nonroot
COPY --from=build /out/trawl /usr/local/bin/trawl
COPY --from=build --chown=65532:65532 /out/data /data
USER 65532
WORKDIR /data
# tini reaps the processes that Chromium orphans.
ENTRYPOINT ["tini", "--", "trawl"]

FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /out/trawl /usr/local/bin/trawl
COPY --from=build --chown=65532:65532 /out/data /data
USER 65532:65532
WORKDIR /data
ENTRYPOINT ["/usr/local/bin/trawl"]
