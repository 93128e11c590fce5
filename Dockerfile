FROM python:3.13-slim AS build
WORKDIR /source
COPY requirements.txt .
RUN python -m venv /opt/flightlog && /opt/flightlog/bin/pip install --no-cache-dir -r requirements.txt
COPY . .
RUN /opt/flightlog/bin/pip install --no-cache-dir --no-deps .

FROM python:3.13-slim
RUN useradd --create-home --uid 10001 flightlog && install -d -o flightlog -m 700 /data
COPY --from=build /opt/flightlog /opt/flightlog
ENV PATH=/opt/flightlog/bin:$PATH FLIGHTLOG_BIND=0.0.0.0:8480 FLIGHTLOG_HOME=/data XDG_CACHE_HOME=/data/cache
USER flightlog
WORKDIR /data
VOLUME /data
EXPOSE 8480
HEALTHCHECK --start-period=2m CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8480/healthz')"]
CMD ["flightlog", "serve"]
