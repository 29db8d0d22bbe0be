# From the repository's root: docker build -f deploy/container/Dockerfile -t troupe .
# The `sdk` stage builds games; docs/operations/deploying.md shows an image of your own.
FROM debian:12-slim AS sdk
WORKDIR /src/troupe
COPY deploy/install-deps deploy/packages.txt deploy/
RUN deploy/install-deps build deb
COPY . .
RUN make deb && apt-get install -y --no-install-recommends ./build/dist/troupe_*.deb

FROM debian:12-slim
COPY --from=sdk /src/troupe/build/dist /packages
RUN apt-get update && apt-get install -y --no-install-recommends /packages/troupe_*.deb && \
    rm -rf /packages /var/lib/apt/lists/* && install -d -o 10001 -g 10001 -m 700 /data
USER 10001:10001
ENV TROUPE_DATA=/data TROUPE_LISTEN=0.0.0.0:7777 TROUPE_ADMIN=0.0.0.0:7780 TROUPE_LOG_FORMAT=json
VOLUME /data
EXPOSE 7777/udp 7778/tcp 7778/udp 7780/tcp
HEALTHCHECK --interval=10s --timeout=5s CMD ["troupe", "status", "--data", "/data"]
ENTRYPOINT ["trouped"]
