# The Cassandra half of scripts/cluster, which sets the variables used here.
# shellcheck shell=bash disable=SC2154

cassandra_jvm=(
  -Xms2g -Xmx2g -Xmn1g -XX:+UseParallelGC
  -XX:TieredStopAtLevel=1 # the optimising compiler doubles the CPU of a first crawl, to save a fifth in later ones
  -Dcassandra-foreground=yes
  -Dcassandra.ring_delay_ms=1000
  -Dcassandra.skip_wait_for_gossip_to_settle=0
  -Dcassandra.superuser_setup_delay_ms=0
  -Dio.netty.tryReflectionSetAccessible=true
  -Djdk.attach.allowAttachSelf=true
  --add-exports=java.base/{jdk.internal.misc,java.lang.ref}"=ALL-UNNAMED"
  --add-exports=java.management.rmi/com.sun.jmx.remote.internal.rmi"=ALL-UNNAMED"
  --add-exports=java.management/com.sun.jmx.remote.security"=ALL-UNNAMED"
  --add-exports=java.rmi/sun.rmi.{registry,server}"=ALL-UNNAMED"
  --add-exports={java.sql/java.sql,jdk.unsupported/sun.misc}"=ALL-UNNAMED"
  --add-opens=java.base/{java.lang{,.module,.reflect},java.{io,nio,util},sun.nio.ch}"=ALL-UNNAMED"
  --add-opens=java.base/jdk.internal.{loader,ref,reflect,math,module,util.jar}"=ALL-UNNAMED"
  --add-opens=jdk.management/com.sun.management.internal"=ALL-UNNAMED"
)

cassandra_config() {
  local node=$1
  cat <<END
cluster_name: trawl
partitioner: org.apache.cassandra.dht.Murmur3Partitioner
endpoint_snitch: SimpleSnitch
num_tokens: 1
initial_token: $(((node - 2) * 6148914691236517205))
auto_bootstrap: false
listen_address: 127.0.0.$node
rpc_address: 127.0.0.$node
native_transport_port: $cassandra_port
storage_port: $((cassandra_port + 1))
# Every node is a seed, since any other gives up if no seed is running yet.
seed_provider:
  - class_name: org.apache.cassandra.locator.SimpleSeedProvider
    parameters: [{seeds: "$(seq -s, -f "127.0.0.%g:$((cassandra_port + 1))" "$nodes")"}]
# The default, periodic, answers before it syncs, so a lone node would lose writes in a power cut.
commitlog_sync: batch
paxos_variant: v2
# Records are read by id from wide partitions. Left unset, this is 64 KiB, and each read passes hundreds of rows.
column_index_size: 4KiB
auto_snapshot: false
memtable_allocation_type: offheap_objects
memtable_offheap_space: 1024MiB
row_cache_size: 32MiB
concurrent_compactors: 1
# Idle threads spin, so more of them than a few cores can use only cost time.
concurrent_reads: 4
native_transport_max_threads: 32
# The servers share their cores with builds and tests, and may wait long for a turn.
read_request_timeout: 20s
range_request_timeout: 20s
write_request_timeout: 20s
request_timeout: 20s
END
  ((secure)) || return 0
  cat <<END
authenticator: PasswordAuthenticator
authorizer: CassandraAuthorizer
client_encryption_options:
  enabled: true
  optional: false
  store_type: PKCS12
  keystore: $state/server.p12
  keystore_password: $password
END
}

launch_cassandra() {
  local home=$state/$1 lib
  lib=$(jars cassandra)
  cassandra_config "${1#cassandra}" >"$home/cassandra.yaml"
  mkdir -p "$home/triggers"
  daemon "$home" "${cassandra_jvm[@]}" -javaagent:"$(echo "$lib"/jamm-*.jar)" \
    -Dcassandra.config="file://$home/cassandra.yaml" -Dcassandra.storagedir="$home/data" \
    -Dcassandra.triggers_dir="$home/triggers" -Dlogback.configurationFile="$servers_dir/logback.xml" \
    -cp "$lib/*" org.apache.cassandra.service.CassandraDaemon
}

# The first account is created, and other nodes are met, a moment after the port opens.
ready_cassandra() {
  ((secure || nodes > 1)) || return 0
  local peers
  peers=$(CQLSH_HOST=127.0.0.${1#cassandra} run_cqlsh -e 'SELECT peer FROM system.peers_v2' 2>/dev/null) &&
    [[ $peers == *"($((nodes - 1)) rows)"* ]]
}

run_cqlsh() {
  install_python
  if ((secure)); then set -- --ssl --insecure-password-without-warning -u "$user" -p "$password" "$@"; fi
  SSL_CERTFILE=$state/ca.pem CQLSH_PORT=$cassandra_port "$venv/bin/cqlsh" --request-timeout 60 "$@"
}
