# Kafka, Neo4j and Graft on one machine, for trying it out. After ./dev package:
#   export GRAFT_TOKEN=$(openssl rand -hex 24) NEO4J_PASSWORD=$(openssl rand -hex 12)
#   docker compose -f examples/deploy/compose.yaml up
name: graft

services:
  graft:
    build:
      context: ../..
      dockerfile: examples/deploy/Dockerfile
    command: [run, /etc/graft/worker.properties, /etc/graft/users.properties]
    environment:
      GRAFT_TOKEN: ${GRAFT_TOKEN:?set it to a token for the REST API}
      NEO4J_PASSWORD: ${NEO4J_PASSWORD:?set it to a password of 8 characters or more}
    ports: ["127.0.0.1:8083:8083"]
    volumes:
      - ./compose:/etc/graft:ro
      - graft:/var/lib/graft
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 30s
    restart: unless-stopped
    depends_on: [kafka, neo4j]

  # It has no authentication, so it has no published port.
  kafka:
    image: apache/kafka:4.1.0
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes: ["kafka:/var/lib/kafka/data"]

  neo4j:
    image: neo4j:5.26
    environment:
      NEO4J_AUTH: neo4j/${NEO4J_PASSWORD:?}
    ports: ["127.0.0.1:7474:7474", "127.0.0.1:7687:7687"]
    volumes: ["neo4j:/data"]

volumes:
  graft:
  kafka:
  neo4j:
