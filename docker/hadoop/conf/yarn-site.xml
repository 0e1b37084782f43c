<?xml version="1.0" encoding="UTF-8"?>
<!-- YARN, with its web page and REST API on port 8088. -->
<configuration>
  <property><name>yarn.resourcemanager.hostname</name><value>${cluster.host}</value></property>
  <property><name>yarn.nodemanager.hostname</name><value>${cluster.host}</value></property>
  <property><name>yarn.nodemanager.aux-services</name><value>mapreduce_shuffle</value></property>
  <property><name>yarn.nodemanager.log-dirs</name><value>${hadoop.tmp.dir}/logs/containers</value></property>
  <property>
    <name>yarn.nodemanager.env-whitelist</name>
    <value>JAVA_HOME,HADOOP_HOME,HADOOP_CONF_DIR,HADOOP_HOST,HADOOP_DATA,PATH,LANG,TZ</value>
  </property>

  <!-- Room for three tasks of 2 GB, and for three application masters, which linger after their jobs. -->
  <property><name>yarn.nodemanager.resource.memory-mb</name><value>${env.HADOOP_MEMORY_MB:-7680}</value></property>
  <property><name>yarn.scheduler.minimum-allocation-mb</name><value>256</value></property>

  <!-- Python reserves far more address space than it uses, and a laptop's disk is often over 90% full. -->
  <property><name>yarn.nodemanager.vmem-check-enabled</name><value>false</value></property>
  <property>
    <name>yarn.nodemanager.disk-health-checker.max-disk-utilization-per-disk-percentage</name>
    <value>100</value>
  </property>

  <!-- Jobs take seconds here, so nothing waits a second to ask again. -->
  <property><name>yarn.resourcemanager.nodemanagers.heartbeat-interval-ms</name><value>100</value></property>
  <property><name>yarn.resourcemanager.connect.retry-interval.ms</name><value>500</value></property>
  <property><name>yarn.client.application-client-protocol.poll-interval-ms</name><value>50</value></property>
</configuration>
