# A whole cluster on one machine. docs/operations.md says how to use it.
name: trawl

x-connection: &connection
  TRAWL_KAFKA: kafka:19092
  TRAWL_CASSANDRA: cassandra:9042
  TRAWL_LOG_FORMAT: json

x-trawl: &trawl
  image: trawl:local
  pull_policy: never # the migrate service builds it
  environment: *connection
  env_file: [{path: crawls.env, required: false}] # the ${VARIABLES} that specs use
  depends_on:
    migrate: {condition: service_completed_successfully}
  restart: unless-stopped
  stop_grace_period: 30s
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]

services:
  migrate:
    <<: *trawl
    build: ..
    command: [migrate, "--partitions=${TRAWL_PARTITIONS:-12}"]
    depends_on:
      kafka: {condition: service_healthy}
      cassandra: {condition: service_healthy}
    restart: "no"

  scheduler:
    <<: *trawl
    command: [serve, scheduler, "--listen=:8700"]
  fetcher:
    <<: *trawl
    command: [serve, fetcher, "--listen=:8700"]
  parser:
    <<: *trawl
    command: [serve, parser, "--listen=:8700"]
  sink:
    <<: *trawl
    command: [serve, sink, "--listen=:8700"]
  sweeper:
    <<: *trawl
    command: [serve, sweeper, "--listen=:8700"]
  api:
    <<: *trawl
    command: [serve, api, "--listen=:8700"]
    environment:
      <<: *connection
      TRAWL_TOKEN: ${TRAWL_TOKEN:?set it in compose/.env to a long random text}
    ports: ["127.0.0.1:${TRAWL_API_PORTS:-8700}:8700"] # several replicas need a range, such as 8700-8702

  kafka:
    image: apache/kafka:4.4.0
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_LISTENERS: INSIDE://:19092,HOST://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:19092", --list]
      interval: 15s
      timeout: 30s
      start_period: 2m
    restart: unless-stopped

  cassandra:
    image: cassandra:5.0
    # The image has no variables for these. A lone node that answered before it synced would lose writes in a power cut.
    command:
      - bash
      - -ec
      - |
        sed -i -E '/^(commitlog_sync|paxos_variant|column_index_size)/d' /etc/cassandra/cassandra.yaml
        printf '\ncommitlog_sync: batch\npaxos_variant: v2\ncolumn_index_size: 4KiB\n' >> /etc/cassandra/cassandra.yaml
        exec docker-entrypoint.sh cassandra -f
    environment:
      MAX_HEAP_SIZE: ${CASSANDRA_HEAP:-2G}
    ports: ["127.0.0.1:9042:9042"]
    volumes: ["cassandra:/var/lib/cassandra"]
    healthcheck:
      test: [CMD, cqlsh, -e, "SELECT now() FROM system.local"]
      interval: 15s
      timeout: 30s
      start_period: 5m
    stop_grace_period: 2m
    restart: unless-stopped

  prometheus:
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["./prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]
    restart: unless-stopped

  grafana:
    image: grafana/grafana:12.1.0
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true" # to look, not to edit
      GF_SECURITY_ADMIN_PASSWORD: ${TRAWL_TOKEN}
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/trawl.json
    ports: ["127.0.0.1:3000:3000"]
    volumes: ["./grafana/provisioning:/etc/grafana/provisioning:ro", "./grafana/dashboards:/etc/grafana/dashboards:ro"]
    restart: unless-stopped

volumes:
  kafka:
  cassandra:
  prometheus:
