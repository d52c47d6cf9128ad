# From the repository's root: docker build -f deploy/Dockerfile -t retrace .

FROM python:3.14-slim AS build
COPY . /source
RUN python -m venv /opt/retrace && /opt/retrace/bin/pip install --no-cache-dir /source

FROM python:3.14-slim
COPY --from=build /opt/retrace /opt/retrace
# Any user id may run the image, so that a mounted site can keep its owner.
RUN install -d -m 0700 -o 1000 -g 1000 /site && install -d -m 1777 /cache
ENV PATH=/opt/retrace/bin:$PATH HOME=/tmp USER=retrace NUMBA_CACHE_DIR=/cache PYTHONUNBUFFERED=1
USER 1000:1000
VOLUME ["/site"]
EXPOSE 8750
ENTRYPOINT ["retrace"]
CMD ["run", "--site", "/site"]
