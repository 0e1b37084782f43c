<?xml version="1.0" encoding="UTF-8"?>
<!-- MapReduce on YARN, with no history server. -->
<configuration>
  <property><name>mapreduce.framework.name</name><value>yarn</value></property>
  <property><name>mapreduce.jobhistory.address</name><value></value></property>

  <!-- java.args holds the class path and the options that let a JVM start quickly. -->
  <property><name>yarn.app.mapreduce.am.admin-command-opts</name><value>@${env.HADOOP_HOME}/java.args</value></property>
  <property><name>mapreduce.admin.map.child.java.opts</name><value>@${env.HADOOP_HOME}/java.args</value></property>
  <property><name>mapreduce.admin.reduce.child.java.opts</name><value>@${env.HADOOP_HOME}/java.args</value></property>

  <!-- A task's JVM only pipes and sorts. Most of its container is for Python. -->
  <property><name>yarn.app.mapreduce.am.resource.mb</name><value>512</value></property>
  <property><name>yarn.app.mapreduce.am.command-opts</name><value>-Xmx256m</value></property>
  <property><name>mapreduce.map.memory.mb</name><value>2048</value></property>
  <property><name>mapreduce.reduce.memory.mb</name><value>2048</value></property>
  <property><name>mapreduce.map.java.opts</name><value>-Xmx384m</value></property>
  <property><name>mapreduce.reduce.java.opts</name><value>-Xmx384m</value></property>
  <property><name>mapreduce.task.io.sort.mb</name><value>48</value></property>

  <!-- On one node, a spare attempt or an early reducer only takes a core from a mapper. -->
  <property><name>mapreduce.map.speculative</name><value>false</value></property>
  <property><name>mapreduce.reduce.speculative</name><value>false</value></property>
  <property><name>mapreduce.job.reduce.slowstart.completedmaps</name><value>1</value></property>
  <property><name>mapreduce.client.submit.file.replication</name><value>1</value></property>

  <!-- Jobs take seconds here, so nothing waits a second to ask again. -->
  <property><name>yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms</name><value>100</value></property>
  <property><name>mapreduce.client.completion.pollinterval</name><value>100</value></property>
  <property><name>mapreduce.client.progressmonitor.pollinterval</name><value>200</value></property>
  <property><name>mapreduce.task.progress-report.interval</name><value>500</value></property>
  <property><name>mapreduce.task.timeout.check-interval-ms</name><value>1000</value></property>
</configuration>
