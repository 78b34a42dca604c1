name: memwit
version: "2.0.0"
description: A memory for each person who talks to the agent, in plain files
kind: exclusive
