# docker build -t cardis .
# docker run -d -p 6379:6379 -v cardis:/data -e CARDIS_PASSWORD=... cardis

FROM debian:12-slim AS build
# Debian 12's GCC and CMake are too old, so the scripts fetch newer ones with micromamba.
COPY --from=mambaorg/micromamba:2 /bin/micromamba /usr/local/bin/
RUN apt-get update -qq \
 && DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends ca-certificates
WORKDIR /source
COPY scripts/common.sh scripts/install-dependencies scripts/
RUN scripts/install-dependencies build deb
COPY . .
RUN scripts/package

FROM debian:12-slim
COPY --from=build /source/build/cardis_*.deb /tmp/
RUN groupadd --system --gid 999 cardis \
 && useradd --system --uid 999 --gid cardis --home-dir /data cardis \
 && install -d -o cardis -g cardis /data \
 && apt-get update -qq \
 && DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends /tmp/cardis_*.deb \
 && rm -rf /tmp/cardis_*.deb /var/lib/apt/lists/*
COPY scripts/packaging/container-start scripts/packaging/container-health /usr/local/bin/
USER 999:999
WORKDIR /data
VOLUME /data
EXPOSE 6379
HEALTHCHECK --interval=10s --start-period=5m CMD ["container-health"]
ENTRYPOINT ["container-start"]
