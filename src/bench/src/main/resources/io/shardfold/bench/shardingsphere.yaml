rules:
  - !SHARDING
    tables:
      users:
        actualDataNodes: node_${0..1}.users
      events:
        actualDataNodes: node_${0..1}.events
      visits:
        actualDataNodes: node_${0..1}.visits
    bindingTables:
      - users,events,visits
    defaultDatabaseStrategy:
      standard:
        shardingColumn: user_id
        shardingAlgorithmName: by_user
    shardingAlgorithms:
      by_user:
        type: MOD
        props:
          sharding-count: 2
    shardingCache:
      allowedMaxSqlLength: 512
      routeCache:
        initialCapacity: 65536
        maximumSize: 262144
        softValues: true
sqlParser:
  sqlStatementCache:
    initialCapacity: 2000
    maximumSize: 65535
  parseTreeCache:
    initialCapacity: 128
    maximumSize: 1024
