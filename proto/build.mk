PROTO_OBJECTS := $(call objects,$(call sources,proto proto/netcode proto/link))
