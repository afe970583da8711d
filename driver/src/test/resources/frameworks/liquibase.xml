<?xml version="1.0" encoding="UTF-8"?>
<databaseChangeLog xmlns="http://www.liquibase.org/xml/ns/dbchangelog"
                   xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
                   xsi:schemaLocation="http://www.liquibase.org/xml/ns/dbchangelog
                       http://www.liquibase.org/xml/ns/dbchangelog/dbchangelog-latest.xsd">
  <changeSet id="create" author="test" dbms="postgresql">
    <createTable tableName="parcels">
      <column name="depot" type="int"><constraints primaryKey="true"/></column>
      <column name="id" type="bigint" autoIncrement="true"><constraints primaryKey="true"/></column>
    </createTable>
    <sql>SELECT create_distributed_table('parcels', 'depot')</sql>
    <sql>INSERT INTO parcels (depot) SELECT generate_series(1, 5)</sql>
    <insert tableName="parcels"><column name="depot" valueNumeric="6"/></insert>
  </changeSet>
  <changeSet id="weigh" author="test">
    <preConditions>
      <sqlCheck expectedResult="6">SELECT count(*) FROM parcels</sqlCheck>
      <primaryKeyExists tableName="parcels"/>
    </preConditions>
    <addColumn tableName="parcels"><column name="grams" type="int"/></addColumn>
    <addNotNullConstraint tableName="parcels" columnName="grams" defaultNullValue="10"/>
    <createIndex tableName="parcels" indexName="parcels_by_weight"><column name="grams"/></createIndex>
  </changeSet>
</databaseChangeLog>
