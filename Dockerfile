FROM python:3.11-slim AS build
ENV UV_PROJECT_ENVIRONMENT=/opt/taskmine UV_COMPILE_BYTECODE=1 UV_LINK_MODE=copy UV_PYTHON_DOWNLOADS=never
RUN pip install --no-cache-dir uv
WORKDIR /source
# Dependencies first, so that a change of code does not fetch them again.
COPY pyproject.toml uv.lock ./
RUN uv sync --frozen --no-dev --no-install-project
COPY . .
RUN uv sync --frozen --no-dev --no-editable

FROM python:3.11-slim
RUN useradd --uid 10001 --user-group --create-home taskmine \
    && install -d -m 700 -o taskmine -g taskmine /data
COPY --from=build /opt/taskmine /opt/taskmine
# Compiled kernels are kept on the volume, since the user cannot write beside the code.
ENV PATH=/opt/taskmine/bin:$PATH TASKMINE_HOME=/data NUMBA_CACHE_DIR=/data/kernels
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=10s --start-period=60s \
    CMD ["python", "-c", "import urllib.request as web; web.urlopen('http://127.0.0.1:8000/healthz', timeout=5)"]
CMD ["taskmine", "serve", "--host", "0.0.0.0", "--port", "8000", "--no-browser"]
