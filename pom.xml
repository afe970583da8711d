<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <!-- Lists the modules and lints them all. Their parent is in src/build, so they compile while this lints. -->
  <groupId>io.shardfold</groupId>
  <artifactId>shardfold</artifactId>
  <version>0.1.0-SNAPSHOT</version>
  <packaging>pom</packaging>

  <name>Shardfold</name>

  <modules>
    <module>src/build</module>
    <module>test-harness</module>
    <module>metadata</module>
    <module>driver</module>
    <module>src/cli</module>
  </modules>

  <properties>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
  </properties>

  <build>
    <pluginManagement>
      <plugins>
        <plugin>
          <artifactId>maven-clean-plugin</artifactId>
          <version>3.4.1</version>
        </plugin>
        <plugin>
          <artifactId>maven-install-plugin</artifactId>
          <version>3.1.4</version>
        </plugin>
      </plugins>
    </pluginManagement>
  </build>

  <profiles>
    <!-- The benchmark brings in a peer's jars, which a build that only makes the jars should not have to fetch. -->
    <profile>
      <id>bench</id>
      <modules>
        <module>src/examples/spring-boot</module>
        <module>src/bench</module>
      </modules>
    </profile>

    <!-- Tests with large third-party libraries, for which CI has no time. -->
    <profile>
      <id>libraries</id>
      <modules>
        <module>src/libraries</module>
      </modules>
    </profile>

    <profile>
      <id>checks</id>
      <activation>
        <property>
          <name>!skipTests</name>
        </property>
      </activation>
      <modules>
        <module>src/examples/spring-boot</module>
        <module>src/examples/spring-boot-4</module>
        <module>src/bench</module>
      </modules>
      <build>
        <plugins>
          <plugin>
            <groupId>com.diffplug.spotless</groupId>
            <artifactId>spotless-maven-plugin</artifactId>
            <version>3.11.0</version>
            <configuration>
              <java>
                <includes>
                  <include>**/*.java</include>
                </includes>
                <excludes>
                  <exclude>**/target/**</exclude>
                </excludes>
                <palantirJavaFormat>
                  <version>2.80.0</version>
                </palantirJavaFormat>
              </java>
            </configuration>
            <executions>
              <execution>
                <goals>
                  <goal>check</goal>
                </goals>
              </execution>
            </executions>
          </plugin>
          <plugin>
            <artifactId>maven-checkstyle-plugin</artifactId>
            <version>3.6.0</version>
            <configuration>
              <configLocation>src/build/checkstyle.xml</configLocation>
              <sourceDirectories>${project.basedir}</sourceDirectories>
              <excludes>**/target/**</excludes>
              <includeResources>false</includeResources>
              <includeTestResources>false</includeTestResources>
            </configuration>
            <dependencies>
              <dependency>
                <groupId>com.puppycrawl.tools</groupId>
                <artifactId>checkstyle</artifactId>
                <version>12.3.1</version>
              </dependency>
            </dependencies>
            <executions>
              <execution>
                <goals>
                  <goal>check</goal>
                </goals>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
