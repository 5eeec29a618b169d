# Build from the repository's root:
#   docker build -f deploy/docker/Dockerfile -t chainvane .
#   docker build -f deploy/docker/Dockerfile -t chainvane-agent --target agent .

# The full image has the compiler that better-sqlite3 may need.
FROM node:22-bookworm AS build
WORKDIR /app
COPY . .
RUN npm ci && npm prune --omit=dev --ignore-scripts

FROM node:22-bookworm-slim AS agent
COPY --from=build /app/dist/chainvane-agent.cjs /app/
# The image's "node" user, by number so that Kubernetes can tell that it is not root.
USER 1000:1000
ENTRYPOINT ["node", "/app/chainvane-agent.cjs", "agent"]

FROM node:22-bookworm-slim AS balancer
COPY --from=build /app/package.json /app/
COPY --from=build /app/node_modules /app/node_modules
COPY --from=build /app/dist /app/dist
RUN chmod +x /app/dist/cli/main.js \
  && ln -s /app/dist/cli/main.js /usr/local/bin/chainvane \
  && install -d -m 700 -o 1000 -g 1000 /var/lib/chainvane
USER 1000:1000
VOLUME /var/lib/chainvane
EXPOSE 8080 8081 8082
ENTRYPOINT ["chainvane"]
CMD ["serve", "--config", "/etc/chainvane/chainvane.yaml"]
