# From the project's root, after ./dev package:
#   docker build -f examples/deploy/Dockerfile -t graft:0.1.0 .
FROM debian:12-slim AS unpacked
ADD dist/graft-*.tar.gz /unpacked/
RUN mv /unpacked/graft-* /opt/graft

FROM debian:12-slim
# The newest authorities are wanted, so the package is not pinned.
# hadolint ignore=DL3008
RUN apt-get update \
  && apt-get install --yes --no-install-recommends ca-certificates \
  && rm -rf /var/lib/apt/lists/* \
  && useradd --uid 10001 --home-dir /var/lib/graft --create-home graft
COPY --from=unpacked /opt/graft /opt/graft
ENV PATH=/opt/graft/bin:$PATH
USER 10001:10001
WORKDIR /var/lib/graft
# The query source keeps track of large results in /tmp, which so stays writable under a read-only root.
VOLUME /var/lib/graft /tmp
# Without a worker file, the REST API listens on the container's loopback alone.
ENTRYPOINT ["graft"]
CMD ["run"]
