# A balancer, and an agent for a node on this host. Set both tokens, then: docker compose up -d
name: chainvane

x-hardened: &hardened
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ['no-new-privileges:true']

services:
  balancer:
    <<: *hardened
    build: { context: ../.., dockerfile: deploy/docker/Dockerfile, target: balancer }
    environment:
      CHAINVANE_ADMIN_TOKEN: ${CHAINVANE_ADMIN_TOKEN:?set it to a long random string}
      CHAINVANE_AGENT_TOKEN: ${CHAINVANE_AGENT_TOKEN:?set it to a long random string}
    # Turn on TLS in the config before publishing any of these beyond loopback.
    ports: ['127.0.0.1:8080:8080', '127.0.0.1:8081:8081', '127.0.0.1:8082:8082']
    extra_hosts: ['host.docker.internal:host-gateway']
    volumes:
      # The folder and not the file, so that a save by an editor is seen.
      - ./config:/etc/chainvane:ro
      - data:/var/lib/chainvane
    stop_grace_period: 75s
    healthcheck:
      test:
        - CMD
        - node
        - -e
        - "fetch('http://127.0.0.1:8081/healthz').then(({ ok }) => process.exit(ok ? 0 : 1))"

  agent:
    <<: *hardened
    build: { context: ../.., dockerfile: deploy/docker/Dockerfile, target: agent }
    command: [--balancer, 'ws://balancer:8082', --node, a]
    environment:
      CHAINVANE_AGENT_TOKEN: ${CHAINVANE_AGENT_TOKEN:?set it to a long random string}

volumes:
  data:
