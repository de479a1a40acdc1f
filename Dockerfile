FROM python:3.15-slim AS build
RUN pip install --no-cache-dir uv
WORKDIR /source
COPY . .
RUN uv venv /opt/wakeline && uv pip install --python /opt/wakeline --compile-bytecode --constraints requirements.txt .

FROM python:3.15-slim
COPY --from=build /opt/wakeline /opt/wakeline
RUN useradd --create-home --uid 10001 wakeline
USER wakeline
ENV PATH=/opt/wakeline/bin:$PATH PYTHONUNBUFFERED=1
EXPOSE 8000
ENTRYPOINT ["wakeline"]
CMD ["web", "--host", "0.0.0.0"]
