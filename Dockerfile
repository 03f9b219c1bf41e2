FROM python:3.11-slim AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/sessionwire \
    && /opt/sessionwire/bin/pip install --no-cache-dir --constraint constraints.txt '.[postgresql]'

FROM python:3.11-slim
# git is for a session's branch and file list. tini reaps what an agent's tools leave behind.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends git tini \
    && rm -rf /var/lib/apt/lists/*
RUN useradd --uid 1000 --create-home sessionwire \
    && install -d -o sessionwire -g sessionwire -m 700 /data /work
COPY --from=build /opt/sessionwire /opt/sessionwire
ENV PATH=/opt/sessionwire/bin:$PATH \
    SESSIONWIRE_HOST=0.0.0.0 \
    SESSIONWIRE_PORT=4319 \
    SESSIONWIRE_STORE=/data/journal.db \
    SESSIONWIRE_ROOT=/work \
    SESSIONWIRE_LOG_FORMAT=json
USER 1000:1000
WORKDIR /work
VOLUME /data
EXPOSE 4319
HEALTHCHECK --interval=15s --timeout=5s --start-period=30s CMD ["python", "-I", "-c", "import http.client, os, sys; c = http.client.HTTPConnection('127.0.0.1', int(os.environ['SESSIONWIRE_PORT'])); c.request('GET', '/health'); sys.exit(c.getresponse().status != 200)"]
ENTRYPOINT ["tini", "--", "sessionwire"]
CMD ["serve"]
