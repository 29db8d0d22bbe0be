# Every library and program links these privately.
SUPPORT := $B/obj/support.a
$(SUPPORT): $(call objects,$(filter-out base/status.c,$(call sources,base reflect/support)) reflect/serialize/checked_record.c)
	$(archive)
