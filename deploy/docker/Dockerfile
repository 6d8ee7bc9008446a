# Build from the top of the checkout: docker build -f deploy/docker/Dockerfile .
# For x86-64 only: on ARM, pylsl brings no liblsl and mediapipe has no wheel.
FROM python:3.11-slim-bookworm AS build
WORKDIR /src
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY monitor monitor
COPY models models
COPY calibration calibration
RUN python -m venv /opt/affect-monitor \
    && /opt/affect-monitor/bin/pip install --no-cache-dir -c constraints.txt .

FROM python:3.11-slim-bookworm
COPY --from=build /opt/affect-monitor /opt/affect-monitor
RUN useradd --uid 10001 --create-home monitor && install -d -o monitor -m 700 /data
USER 10001
ENV PATH=/opt/affect-monitor/bin:$PATH XDG_CACHE_HOME=/data/cache
VOLUME /data
HEALTHCHECK CMD ["python", "-c", "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/healthz')"]
ENTRYPOINT ["affect-monitor"]
CMD ["run", "--no-browser", "--data-dir", "/data"]
