# Untested: no container engine was at hand. Build from the repository's root.
FROM python:3.11-slim
RUN apt-get update && apt-get install -y --no-install-recommends fonts-noto-core fonts-noto-cjk \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home tagstudy && install -d -o tagstudy -m 700 /data
COPY . /source
RUN pip install --no-cache-dir --constraint /source/requirements.txt /source
USER tagstudy
ENV TAGSTUDY_HOME=/data
VOLUME /data
EXPOSE 8000
CMD ["tagstudy", "serve", "--host", "0.0.0.0"]
