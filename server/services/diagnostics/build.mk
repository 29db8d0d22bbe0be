# libbacktrace comes with gcc, whose folder of headers no other compiler may search. So its one header is copied out.
$B/gen/backtrace.h:
	@mkdir -p $(@D)
	@cp "$$(gcc -print-file-name=include/backtrace.h)" $@ 2>/dev/null || echo '#include_next <backtrace.h>' >$@
GENERATED += $B/gen/backtrace.h
$B/obj/server/services/diagnostics/stack_trace.o: $B/gen/backtrace.h
$(TROUPED): private LOCAL_LIBS += -lbacktrace
