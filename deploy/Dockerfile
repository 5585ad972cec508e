# From the top of the repository: docker build -f deploy/Dockerfile -t se-arena .

FROM node:20-bookworm AS build
WORKDIR /source
COPY . .
RUN npm ci --ignore-scripts && npm rebuild better-sqlite3 && npm run build && npm prune --omit=dev --ignore-scripts

FROM node:20-bookworm-slim
# Agents, setups and checks can use only what is in this image, so add your projects' toolchains here.
RUN apt-get update \
  && apt-get install -y --no-install-recommends bubblewrap ca-certificates curl git python3 python3-venv tini \
  && rm -rf /var/lib/apt/lists/* \
  && install -d -o node -g node -m 700 /data
COPY --from=build /source/package.json /opt/se-arena/
COPY --from=build /source/node_modules /opt/se-arena/node_modules
COPY --from=build /source/dist /opt/se-arena/dist
COPY --from=build /source/practice /opt/se-arena/practice
USER node
# The config is read from /arena.yaml, and the data folder is /data.
WORKDIR /
VOLUME /data
EXPOSE 7860
ENTRYPOINT ["tini", "--", "node", "/opt/se-arena/dist/cli.js"]
CMD ["serve", "--host", "0.0.0.0"]
