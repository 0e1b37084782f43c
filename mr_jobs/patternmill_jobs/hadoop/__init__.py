"""The `hadoop` runner: the same jobs on Hadoop Streaming, YARN and HDFS."""
