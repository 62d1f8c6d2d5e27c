# One image for the API, the workers and beat. On x86-64, torch's usual build runs on CUDA and on the CPU alike.
FROM python:3.11-slim
COPY pyproject.toml constraints.txt README.md /src/
COPY yieldloop /src/yieldloop
RUN pip install --no-cache-dir -c /src/constraints.txt /src && rm -r /src && useradd --create-home --uid 10001 yieldloop
USER 10001
WORKDIR /home/yieldloop
ENTRYPOINT ["yieldloop"]
CMD ["serve", "--host", "0.0.0.0"]
