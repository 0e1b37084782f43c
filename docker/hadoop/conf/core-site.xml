<?xml version="1.0" encoding="UTF-8"?>
<!-- One node. HADOOP_HOST names it, and HADOOP_DATA is the folder that holds its state. -->
<configuration>
  <property><name>cluster.host</name><value>${env.HADOOP_HOST:-localhost}</value></property>
  <property><name>fs.defaultFS</name><value>hdfs://${cluster.host}:8020</value></property>
  <property><name>hadoop.tmp.dir</name><value>${env.HADOOP_DATA:-/tmp/hadoop}</value></property>

  <!-- The daemons start side by side, so each soon tries the others again. -->
  <property><name>ipc.client.connect.retry.interval</name><value>200</value></property>
  <property><name>ipc.client.connect.max.retries</name><value>50</value></property>
</configuration>
