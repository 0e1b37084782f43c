<?xml version="1.0" encoding="UTF-8"?>
<!-- HDFS, with WebHDFS on port 9870. -->
<configuration>
  <property><name>dfs.replication</name><value>1</value></property>
  <property><name>dfs.namenode.http-address</name><value>${cluster.host}:9870</value></property>
  <property><name>dfs.datanode.hostname</name><value>${cluster.host}</value></property>
  <property><name>dfs.datanode.address</name><value>${cluster.host}:9866</value></property>
  <property><name>dfs.datanode.http.address</name><value>${cluster.host}:9864</value></property>
  <property><name>dfs.datanode.ipc.address</name><value>${cluster.host}:9867</value></property>

  <!-- Start at once, and close a file without a 400 ms pause. -->
  <property><name>dfs.namenode.safemode.extension</name><value>0</value></property>
  <property><name>dfs.heartbeat.interval</name><value>1s</value></property>
  <property><name>dfs.client.block.write.locateFollowingBlock.initial.delay.ms</name><value>10</value></property>
  <property><name>dfs.client.block.write.locateFollowingBlock.retries</name><value>12</value></property>
</configuration>
