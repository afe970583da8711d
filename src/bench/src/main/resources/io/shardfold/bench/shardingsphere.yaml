rules:
  - !SHARDING
    # Its route cache works only with automatic tables, which it names users_0 and users_1.
    autoTables:
      users:
        actualDataSources: node_0,node_1
        shardingStrategy:
          standard:
            shardingColumn: user_id
            shardingAlgorithmName: by_user
      events:
        actualDataSources: node_0,node_1
        shardingStrategy:
          standard:
            shardingColumn: user_id
            shardingAlgorithmName: by_user
      visits:
        actualDataSources: node_0,node_1
        shardingStrategy:
          standard:
            shardingColumn: user_id
            shardingAlgorithmName: by_user
    bindingTables:
      - users,events,visits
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
