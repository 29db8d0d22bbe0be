SERVER_OBJECTS += $(call objects,$(call sources,server/hosting))
