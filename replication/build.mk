REPLICATION_OBJECTS := $(call objects,$(call sources,replication))
AUTHORITY_OBJECTS := $(call objects,$(call sources,replication/authority))
REPLICA_OBJECTS := $(call objects,$(call sources,replication/replica))
MOTION_OBJECTS := $(call objects,$(call sources,replication/physics replication/prediction))
