# The Kafka half of scripts/cluster, which sets the variables used here.
# shellcheck shell=bash disable=SC2154

# Kafka does little work for a crawl, so the optimising compiler would cost more than it saves.
kafka_jvm=(-XX:+UseSerialGC -XX:TieredStopAtLevel=1)

kafka_config() {
  local home=$1 protocol=PLAINTEXT module=org.apache.kafka.common.security
  if ((secure)); then
    protocol=SASL_SSL
    cat <<END
ssl.keystore.type=PKCS12
ssl.keystore.location=$state/server.p12
ssl.keystore.password=$password
sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512
listener.name.client.plain.sasl.jaas.config=$module.plain.PlainLoginModule required username="$user" password="$password" user_$user="$password";
listener.name.client.scram-sha-256.sasl.jaas.config=$module.scram.ScramLoginModule required;
listener.name.client.scram-sha-512.sasl.jaas.config=$module.scram.ScramLoginModule required;
sasl.mechanism.inter.broker.protocol=PLAIN
ssl.truststore.type=PEM
ssl.truststore.location=$state/ca.pem
END
  fi
  cat <<END
process.roles=broker,controller
node.id=1
controller.quorum.bootstrap.servers=127.0.0.1:$((kafka_port + 1))
controller.listener.names=CONTROLLER
inter.broker.listener.name=CLIENT
listeners=CLIENT://127.0.0.1:$kafka_port,CONTROLLER://127.0.0.1:$((kafka_port + 1))
listener.security.protocol.map=CLIENT:$protocol,CONTROLLER:PLAINTEXT
log.dirs=$home/data
auto.create.topics.enable=false
group.initial.rebalance.delay.ms=0
group.min.session.timeout.ms=1000
offsets.topic.num.partitions=1
offsets.topic.replication.factor=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
share.coordinator.state.topic.replication.factor=1
share.coordinator.state.topic.min.isr=1
num.network.threads=2
num.io.threads=2
END
}

kafka_client_config() {
  ((secure)) || return 0
  cat <<END
security.protocol=SASL_SSL
ssl.truststore.type=PEM
ssl.truststore.location=$state/ca.pem
sasl.mechanism=PLAIN
sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required username="$user" password="$password";
END
}

launch_kafka() {
  local home=$state/kafka lib accounts=()
  lib=$(jars kafka "${TRAWL_CLUSTER_KAFKA_VERSION:-}")
  kafka_config "$home" >"$home/server.properties"
  kafka_client_config >"$home/client.properties"
  if ((secure)); then
    accounts=(--add-scram="SCRAM-SHA-"{256,512}"=[name=$user,password=$password]")
  fi
  if [[ ! -f $home/data/meta.properties ]]; then
    java "${kafka_jvm[@]}" -cp "$lib/*" kafka.tools.StorageTool format --standalone \
      --cluster-id dHJhd2wtbG9vcGJhY2stMQ --config "$home/server.properties" \
      ${accounts[@]+"${accounts[@]}"} >"$home/log" 2>&1 || die "could not format Kafka's folder: see $home/log"
  fi
  daemon "$home" "${kafka_jvm[@]}" -Xms512m -Xmx1g -Dlog4j2.level=INFO -cp "$lib/*" kafka.Kafka "$home/server.properties"
}

ready_kafka() {
  grep -q 'Kafka Server started' "$state/kafka/log"
}

run_kafka_tool() {
  local class lib
  case ${1:-} in
    consumer-groups) class=consumer.group.ConsumerGroupCommand ;;
    topics) class=TopicCommand ;;
    *) usage ;;
  esac
  lib=$(jars kafka "${TRAWL_CLUSTER_KAFKA_VERSION:-}")
  exec java "${kafka_jvm[@]}" -cp "$lib/*" "org.apache.kafka.tools.$class" \
    --bootstrap-server "$(address kafka)" --command-config "$state/kafka/client.properties" "${@:2}"
}
