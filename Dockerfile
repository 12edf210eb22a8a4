ARG BASE_IMAGE=python:3.14-slim
FROM ${BASE_IMAGE}

# PNG plots need this font for names in Chinese, Japanese and Korean.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends fonts-wqy-microhei \
    && rm -r /var/lib/apt/lists/*

RUN python3 -m venv /opt/lowdim
ENV PATH=/opt/lowdim/bin:$PATH

COPY pyproject.toml constraints.txt README.md /src/
COPY algorithms /src/algorithms
COPY worker /src/worker
COPY service /src/service
COPY lowdim /src/lowdim
RUN pip install --no-cache-dir --constraint /src/constraints.txt /src \
    && rm -r /src \
    && useradd --create-home --uid 10001 lowdim

USER lowdim
WORKDIR /home/lowdim
# Kernels are compiled at start, for the processor that the container lands on.
ENV NUMBA_CACHE_DIR=/home/lowdim/.cache/kernels

EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1:8000'); c.request('GET', '/healthz'); raise SystemExit(c.getresponse().status != 200)"]
CMD ["lowdim", "api", "--host", "0.0.0.0"]
